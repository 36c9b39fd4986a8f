#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/profile_file.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "config/setting_reader.hpp"
#include "policy/rules.hpp"
#include "policy/setting_text.hpp"

namespace ebb {
namespace detail {
namespace {

constexpr std::size_t format_version = 1;
constexpr std::size_t default_prefill = 3;
/// No asset has a longer name.
constexpr std::size_t longest_prefix = 1024;

template <class Field, class Value>
void set(Field& field, std::optional<Value> value) {
    if (value) field = *std::move(value);
}

void read_capacities(SettingReader& in, Rule& rule) {
    rule.min_retained = in.count("min_retained", Bounded::yes);
    rule.soft_capacity = in.count("soft_capacity");
    rule.hard_capacity = in.count("hard_capacity");
}

Profile read_settings(SettingReader& in, std::string_view name) {
    std::optional<Kind> kind = in.choice<Kind>("kind", kind_names);
    if (const auto named = find_word(name, kind_names); named && !kind) kind = static_cast<Kind>(*named);
    Rule capacities;
    read_capacities(in, capacities);
    Profile profile = with_capacities(kind ? profiles::preset(*kind) : Profile(), capacities);
    set(profile.allow_runtime_expand, in.flag("allow_runtime_expand"));
    set(profile.overflow, in.choice<Overflow>("overflow", overflow_names));
    set(profile.trim, in.choice<Trim>("trim", trim_names));
    set(profile.idle_trim_delay, in.duration("idle_trim_delay"));
    set(profile.surplus_trim_delay, in.duration("surplus_trim_delay"));
    set(profile.trim_batch_per_tick, in.count("trim_batch_per_tick"));
    set(profile.asset_unload_delay, in.duration("asset_unload_delay"));
    set(profile.keep_asset_resident, in.flag("keep_asset_resident"));
    set(profile.activation, in.choice<Activation>("activation", activation_names));
    set(profile.reset, in.choice<Reset>("reset", reset_names));
    set(profile.auto_recycle_delay, in.duration("auto_recycle_delay"));
    set(profile.warmup_batch_per_frame, in.count("warmup_batch_per_frame"));
    set(profile.warmup_frame_budget, in.duration("warmup_frame_budget"));
    set(profile.preload_on_initialize, in.flag("preload_on_initialize"));
    set(profile.aggressive_trim_on_low_memory, in.flag("aggressive_trim_on_low_memory"));
    set(profile.priority, in.integer("priority"));
    return profile;
}

class ProfileReader {
public:
    explicit ProfileReader(std::string_view file) : file_(file) {}

    Result<PoolConfig> read(const toml::table& table) {
        SettingReader in(table, problems_);
        if (const std::size_t version = in.count("version", Bounded::yes).value_or(1); version > format_version) {
            return Error(ErrorCode::unsupported_version,
                         fmt::format("{}: the file has version {}, and this build reads up to {}; update Ebb",
                                     place(*table.get("version")), version, format_version));
        }
        if (const toml::node* const node = in.node("profiles")) read_profiles(*node);
        if (const toml::node* const node = in.node("rules")) read_rules(*node);
        if (const toml::node* const node = in.node("prefill")) read_prefill(*node);
        in.refuse_the_rest("; a file has [profiles.NAME], [[rules]] and [prefill]");
        for (const Problem& problem : find_problems(config_)) problems_.emplace(lines_[problem.origin], problem.what);
        if (problems_.empty()) return std::move(config_);
        std::string all;
        for (const auto& [line, what] : problems_) {
            all += fmt::format("{}{}:{}: {}", all.empty() ? "" : "\n", file_, line, what);
        }
        return Error(ErrorCode::corrupt, all);
    }

private:
    void complain(const toml::node& node, std::string_view what) { problems_.emplace(line_of(node), what); }

    std::string place(const toml::node& node) {
        return lines_.emplace(fmt::format("{}:{}", file_, line_of(node)), line_of(node)).first->first;
    }

    void read_profiles(const toml::node& node) {
        if (!node.is_table()) return complain(node, "begin each profile with [profiles.NAME], in single brackets");
        for (const auto& [key, settings] : *node.as_table()) {
            const std::string name(key.str());
            // Even a bad one exists, so that the rules that name it are not blamed too.
            Profile& profile = config_.profiles[name];
            config_.profile_origins[name] = place(settings);
            if (!settings.is_table() || name.empty()) {
                complain(settings, fmt::format("\"{}\" is no profile; begin each with [profiles.NAME], in single "
                                               "brackets",
                                               printable(name)));
                continue;
            }
            SettingReader in(*settings.as_table(), problems_);
            profile = read_settings(in, name);
            in.refuse_the_rest(" in a profile");
        }
    }

    void read_rules(const toml::node& node) {
        const toml::array* const list = node.as_array();
        if (list == nullptr || !(list->empty() || list->is_array_of_tables())) {
            return complain(node, "begin each rule with [[rules]], in double brackets");
        }
        for (const toml::node& item : *list) read_rule(*item.as_table());
    }

    void read_rule(const toml::table& table) {
        const std::size_t problems_before = problems_.size();
        SettingReader in(table, problems_);
        Rule rule{.asset = in.text("asset"), .origin = place(table)};
        set(rule.prefix, in.text("prefix"));
        set(rule.group, in.text("group"));
        set(rule.profile, in.text("profile"));
        set(rule.prewarm, in.count("prewarm", Bounded::yes));
        set(rule.phase, in.choice<WarmupPhase>("phase", phase_names));
        set(rule.priority, in.integer("priority"));
        read_capacities(in, rule);
        set(rule.mount, in.text("mount"));
        in.refuse_the_rest(" in a rule");
        // Rules whose asset could not be read would all seem to match everything, and so to tie.
        if (problems_.size() != problems_before && !rule.asset && rule.prefix.empty()) {
            rule.priority = std::numeric_limits<std::int32_t>::min() + static_cast<std::int32_t>(config_.rules.size());
        }
        config_.rules.push_back(std::move(rule));
    }

    void read_prefill(const toml::node& node) {
        for (const Rule& rule : config_.rules) {
            if (rule.asset) continue;
            const auto [best, is_new] = prefixes_.emplace(rule_spelling(rule.prefix), rule);
            if (!is_new && rule.priority > best->second.priority) best->second = rule;
        }
        if (const toml::table* const table = node.as_table()) {
            for (const auto& [asset, amount] : *table) add_prefill(asset, &amount, amount);
        } else if (const toml::array* const list = node.as_array()) {
            for (const toml::node& item : *list) read_prefill_item(item);
        } else {
            read_prefill_item(node);
        }
    }

    void read_prefill_item(const toml::node& item) {
        const toml::array* const pair = item.as_array();
        const toml::node* const name = pair == nullptr ? &item : pair->size() <= 2 ? pair->get(0) : nullptr;
        if (name == nullptr || !name->is_string()) {
            return complain(item, R"(each item of prefill is "name" or ["name", amount])");
        }
        add_prefill(name->as_string()->get(), pair != nullptr ? pair->get(1) : nullptr, item);
    }

    /// Its rule starts from the prefix rule that it displaces, so that a line changes the amount and nothing else.
    void add_prefill(std::string_view asset, const toml::node* amount, const toml::node& where) {
        if (where.is_table()) {
            return complain(where,
                            fmt::format("put the asset name that begins with \"{}\" in quotes", printable(asset)));
        }
        const std::string spelled = rule_spelling(asset);
        auto covering = prefixes_.end();
        for (std::size_t size = std::min(spelled.size(), longest_prefix) + 1;
             size-- > 0 && covering == prefixes_.end();) {
            covering = prefixes_.find(std::string_view(spelled).substr(0, size));
        }
        Rule rule = covering != prefixes_.end() ? covering->second : Rule();
        rule.asset = asset;
        rule.prefix.clear();
        rule.priority = 0;
        rule.origin = place(where);
        rule.prewarm = default_prefill;
        if (amount != nullptr && !(amount->is_boolean() && amount->as_boolean()->get())) {
            const std::string what = fmt::format("the amount of \"{}\"", printable(asset));
            rule.prewarm = read_count(*amount, what, Bounded::yes, problems_).value_or(0);
        }
        config_.rules.push_back(std::move(rule));
    }

    std::string_view file_;
    PoolConfig config_;
    Problems problems_;
    /// The line of each origin.
    std::map<std::string, std::size_t> lines_;
    /// The winning rule of each prefix, as rules spell it.
    std::map<std::string, Rule, std::less<>> prefixes_;
};

}  // namespace
}  // namespace detail

Result<PoolConfig> parse_pool_config(std::string_view text, std::string_view file_name) {
    const Result<toml::table> table = detail::parse_toml(text, file_name);
    if (!table) return table.error();
    return detail::ProfileReader(file_name).read(*table);
}

Result<PoolConfig> load_pool_config(const std::filesystem::path& path) {
    const Result<detail::FileContent> file = detail::read_file(path, detail::toml_size_limit);
    if (!file) return file.error().within(detail::shown(path));
    return parse_pool_config(file->text(), detail::shown(path));
}

}  // namespace ebb

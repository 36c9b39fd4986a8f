#include "commands.hpp"
#include "console.hpp"

#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>

namespace ebb::command {
namespace {

/// Counts the errors among Ebb's diagnostics, and prints each message once: the survey and the mount warn alike.
class Findings {
public:
    Findings()
        : previous_(set_diagnostics_handler([this](const Diagnostic& diagnostic) {
              add(diagnostic.message, diagnostic.severity == Severity::error || diagnostic.code == ErrorCode::leaked);
          })) {}
    Findings(const Findings&) = delete;
    Findings& operator=(const Findings&) = delete;
    ~Findings() { set_diagnostics_handler(previous_); }

    void add(std::string_view message, bool is_error = true) {
        const std::lock_guard lock(mutex_);
        if (!seen_.emplace(message, is_error).second) return;
        const std::size_t lines = print_lines(is_error ? "error" : "warning", message);
        if (is_error) errors_ += lines;
    }
    [[nodiscard]] std::size_t errors() const { return errors_; }

private:
    std::mutex mutex_;
    std::set<std::pair<std::string, bool>> seen_;
    std::size_t errors_ = 0;
    DiagnosticsHandler previous_;
};

/// The position of an asset in the survey.
std::optional<std::size_t> index_of(const ContentSurvey& survey, const std::string& name) {
    const auto found = std::ranges::lower_bound(survey.assets, name, {}, &AssetInfo::name);
    if (found == survey.assets.end() || found->name != name) return std::nullopt;
    return found - survey.assets.begin();
}

/// The survey's assets, each after those that it depends on.
std::vector<const AssetInfo*> dependencies_first(const ContentSurvey& survey) {
    std::vector<const AssetInfo*> order;
    std::vector<bool> met(survey.assets.size());
    // Each asset with the number of its dependencies that have been visited.
    std::vector<std::pair<const AssetInfo*, std::size_t>> path;
    const auto visit = [&](const std::string& name) {
        const std::optional<std::size_t> index = index_of(survey, name);
        if (!index || met[*index]) return;
        met[*index] = true;
        path.emplace_back(&survey.assets[*index], 0);
    };
    for (const AssetInfo& start : survey.assets) {
        visit(start.name);
        while (!path.empty()) {
            auto& [asset, visited] = path.back();
            if (visited < asset->dependencies.size()) {
                visit(asset->dependencies[visited++]);
            } else {
                order.push_back(asset);
                path.pop_back();
            }
        }
    }
    return order;
}

/// A mount whose assets depend only on what is loaded. So each asset is read once, however much has been collected
/// since its dependencies were checked, and a patch can be checked without the mounts that it refers to.
class LoadedOnly final : public Mount {
public:
    LoadedOnly(std::unique_ptr<Mount> inner, const std::set<std::string_view>& loaded)
        : inner_(std::move(inner)), loaded_(loaded) {}

    Result<AssetInfo> find(std::string_view name) override {
        Result<AssetInfo> info = inner_->find(name);
        if (info) std::erase_if(info->dependencies, [&](const std::string& used) { return !loaded_.contains(used); });
        return info;
    }
    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view bundle) override {
        return inner_->open_bundle(bundle);
    }
    std::vector<std::string> list() override { return inner_->list(); }

private:
    std::unique_ptr<Mount> inner_;
    const std::set<std::string_view>& loaded_;
};

struct Probe final : Entity {};

Result<> show_and_hide(EntityManager& entities, Name group, const AssetInfo& asset) {
    const Result<EntityHandle> shown = entities.spawner<Probe>(group, Name(asset.name)).show_now();
    if (!shown) return shown.error();
    const Entity* const entity = entities.get(*shown);
    const Bytes* const bytes = entity != nullptr ? entity->asset<Bytes>() : nullptr;
    const bool whole = bytes != nullptr && bytes->size() == asset.size;
    if (!whole) return Error(ErrorCode::corrupt, "the entity did not get the whole asset").within(asset.name);
    return entities.hide(*shown);
}

void report_leftovers(const ObjectPoolManager& pools, Findings& findings) {
    for (const AnyPool& pool : pools.pools()) {
        if (pool.stats().total == 0) continue;
        findings.add(
            fmt::format("{} left over in pool \"{}\"", count_of(pool.stats().total, "object"), pool.name().view()));
    }
}

Result<> exercise(const Arguments& arguments, const ContentSurvey& survey, Findings& findings) {
    // Assets stay loaded, for their dependents, until they take too much memory or too many open files.
    constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;
    constexpr std::uint64_t most_bundles = 64;

    Result<std::unique_ptr<Mount>> mount = open_content(arguments.folder, {.allow_missing = arguments.allow_missing});
    if (!mount) return mount.error();
    std::set<std::string_view> loaded;
    Host host;
    auto& pools = host.add<ObjectPoolManager>();
    auto& resources = host.add<ResourceManager>();
    auto& entities = host.add<EntityManager>();
    const Name group("verify");
    if (Result<> done = resources.mount(std::make_unique<LoadedOnly>(std::move(*mount), loaded)); !done) return done;
    if (Result<> done = entities.add_group(group); !done) return done;

    std::size_t checked = 0;
    for (const AssetInfo* const asset : dependencies_first(survey)) {
        if (const Result<> done = show_and_hide(entities, group, *asset)) {
            loaded.insert(asset->name);
        } else {
            findings.add(done.error().message());
        }
        if (resources.asset_pool().stats().bytes > most_bytes || resources.bundle_pool().stats().total > most_bundles) {
            pools.collect();
            loaded.clear();
        }
        show_progress("loading", ++checked, survey.assets.size());
    }
    pools.collect();
    report_leftovers(pools, findings);
    return {};
}

}  // namespace

int run_verify(const Arguments& arguments) {
    Findings findings;
    const Result<ContentSurvey> survey = survey_content(arguments.folder, pack_options(arguments.allow_missing));
    if (!survey) {
        findings.add(survey.error().message());
    } else if (!survey->problems.empty()) {
        for (const Error& problem : survey->problems) findings.add(problem.message());
    } else if (const Result<> done = exercise(arguments, *survey, findings); !done) {
        findings.add(done.error().message());
    }
    clear_progress();
    if (findings.errors() > 0) {
        print_lines("ebb", count_of(findings.errors(), "problem"));
        return exit_bad_content;
    }
    fmt::print("{}: {} loaded, shown and freed\n", arguments.folder, count_of(survey->assets.size(), "asset"));
    return exit_success;
}

}  // namespace ebb::command

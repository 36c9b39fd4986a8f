#include "commands.hpp"
#include "console.hpp"

#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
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

/// A mount without its references to other mounts, so that a patch can be checked alone.
class SelfContained final : public Mount {
public:
    SelfContained(std::unique_ptr<Mount> inner, const ContentSurvey& survey)
        : inner_(std::move(inner)), survey_(survey) {}

    Result<AssetInfo> find(std::string_view name) override {
        Result<AssetInfo> info = inner_->find(name);
        if (!info) return info;
        std::erase_if(info->dependencies, [&](const std::string& dependency) {
            return !std::ranges::binary_search(survey_.assets, dependency, {}, &AssetInfo::name);
        });
        return info;
    }
    Result<std::unique_ptr<Bundle>> open_bundle(std::string_view bundle) override {
        return inner_->open_bundle(bundle);
    }
    std::vector<std::string> list() override { return inner_->list(); }

private:
    std::unique_ptr<Mount> inner_;
    const ContentSurvey& survey_;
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
    // Assets stay loaded, so that what many share is read once, until they take too much memory or too many open files.
    constexpr std::uint64_t most_bytes = std::uint64_t{256} << 20;
    constexpr std::uint64_t most_bundles = 64;

    Result<std::unique_ptr<Mount>> mount = open_content(arguments.folder, {.allow_missing = arguments.allow_missing});
    if (!mount) return mount.error();
    Host host;
    auto& pools = host.add<ObjectPoolManager>();
    auto& resources = host.add<ResourceManager>();
    auto& entities = host.add<EntityManager>();
    const Name group("verify");
    if (Result<> done = resources.mount(std::make_unique<SelfContained>(std::move(*mount), survey)); !done) return done;
    if (Result<> done = entities.add_group(group); !done) return done;

    std::size_t checked = 0;
    for (const AssetInfo& asset : survey.assets) {
        if (const Result<> done = show_and_hide(entities, group, asset); !done) findings.add(done.error().message());
        if (resources.asset_pool().stats().bytes > most_bytes || resources.bundle_pool().stats().total > most_bundles) {
            pools.collect();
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

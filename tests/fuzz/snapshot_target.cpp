#include "fuzz.hpp"

#include <ebb/advice.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/profile_file.hpp>

namespace ebb::fuzz {
namespace {

void check_formats(const Snapshot& snapshot) {
    const std::string json = to_json(snapshot);
    const Result<Snapshot> again = parse_snapshot(json, "again.json");
    require(again && to_json(*again) == json, "a snapshot reads back as it was written");
    require(diff(snapshot, *again).empty(), "a snapshot does not differ from its copy");
    const SnapshotDiff changes = diff({}, snapshot);
    for (const std::string& text : {json, to_text(snapshot), to_csv(snapshot), to_text(changes), to_csv(changes)}) {
        require(detail::is_utf8(text) && text.find('\0') == std::string::npos, "each format is UTF-8 without NUL");
    }
}

void fuzz_snapshot(std::string_view input) {
    check_formats({.loads = {{.name = std::string(input.substr(0, 256))}}});
    const Result<Snapshot> snapshot = parse_snapshot(input, "input.json");
    if (!snapshot) {
        const std::string_view message = snapshot.error().message();
        return require(message.starts_with("input.json: ") && detail::is_utf8(message), "an error names the file");
    }
    check_formats(*snapshot);
    const Result<std::vector<PoolAdvice>> advice = advise(*snapshot);
    if (!advice) return;
    for (const PoolAdvice& one : *advice) {
        const Rule& rule = one.rule;
        require(rule.prewarm <= rule.hard_capacity.value_or(unlimited) && *rule.min_retained <= *rule.soft_capacity &&
                    *rule.soft_capacity <= rule.hard_capacity.value_or(unlimited),
                "advised sizes are in order");
    }
    // An edited snapshot may have settings that do not load, but none adds a rule.
    const Result<PoolConfig> config = parse_pool_config(to_toml(*advice), "tuned.toml");
    require(!config || config->rules.size() == advice->size(), "each piece of advice is one rule");
}

const Target snapshot_json("snapshot", fuzz_snapshot);

}  // namespace
}  // namespace ebb::fuzz

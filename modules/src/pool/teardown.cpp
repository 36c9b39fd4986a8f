#include "pool/teardown.hpp"

#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "report/retention.hpp"

namespace ebb::detail {
namespace {

constexpr std::size_t most_leaks_named = 20;

class Teardown {
public:
    Teardown(PoolSet& set, std::span<const PoolSet::Pool> pools) : cascading_(set, work_) {
        for (auto pool = pools.rbegin(); pool != pools.rend(); ++pool) {
            const std::vector<SlotRef> objects = (*pool)->objects();
            all_.insert(all_.end(), objects.begin(), objects.end());
        }
    }

    /// Each pass gives up one more reason to wait: first none, then spawns, then dependents in other pools.
    void run() {
        for (pass_ = 0; pass_ < 3; ++pass_) {
            for (const SlotRef& object : all_) {
                if (PoolEntry* const entry = object.alive(); entry != nullptr && may_go(*entry, pass_)) {
                    release(*entry);
                    follow();
                }
            }
        }
    }

    [[nodiscard]] std::string leaks() const {
        if (leak_count_ <= most_leaks_named) return leaks_;
        return fmt::format("{}\n  and {} more", leaks_, leak_count_ - most_leaks_named);
    }

private:
    static bool may_go(const PoolEntry& entry, int pass) {
        return (pass >= 1 || entry.spawn_count == 0) && (pass >= 2 || !entry.has(PoolEntry::depended_on));
    }

    void follow() {
        while (!work_.empty()) {
            PoolEntry* const entry = work_.back().alive();
            work_.pop_back();
            if (entry != nullptr && entry->pool().closed() && may_go(*entry, std::min(pass_, 1))) release(*entry);
        }
    }

    void release(PoolEntry& entry) {
        if (entry.holds != 0) {
            entry.set(PoolEntry::doomed, true);
            return;
        }
        if (entry.spawn_count != 0 && ++leak_count_ <= most_leaks_named) {
            leaks_ += fmt::format("\n  {} <- {}", describe(entry), count_of(entry.spawn_count, "handle"));
        }
        entry.pool().release(entry, ReleaseCause::shutdown);
    }

    std::vector<SlotRef> work_;
    CascadeInto cascading_;
    std::vector<SlotRef> all_;
    int pass_ = 0;
    std::string leaks_;
    std::size_t leak_count_ = 0;
};

}  // namespace

void release_unspawned(PoolSet& set) {
    std::vector<SlotRef> work;
    for (const PoolSet::Pool& pool : set.by_creation()) {
        if (!pool->labels().reserved()) std::ranges::copy(pool->objects(), std::back_inserter(work));
    }
    const CascadeInto cascading(set, work);
    while (!work.empty()) {
        PoolEntry* const entry = work.back().alive();
        work.pop_back();
        if (entry == nullptr || entry->pool().labels().reserved() || entry->holds != 0) continue;
        if (entry->spawn_count == 0 && !entry->has(PoolEntry::depended_on))
            entry->pool().release(*entry, ReleaseCause::shutdown);
    }
}

void destroy_pools(PoolSet& set, std::span<const PoolSet::Pool> pools, bool report_leaks) {
    for (const PoolSet::Pool& pool : pools) set.close(pool);
    const PoolSet::Releasing releasing(set);
    Teardown teardown(set, pools);
    teardown.run();
    if (const std::string leaks = teardown.leaks(); report_leaks && !leaks.empty()) {
        report(Severity::warning, ErrorCode::leaked, "still held at shutdown:" + leaks);
    }
}

}  // namespace ebb::detail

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
    explicit Teardown(PoolSet& set) noexcept : cascading_(set, work_) {}

    /// Each pass gives up one more reason to wait: first none, then spawns, then dependents in other pools.
    void run(std::span<const PoolSet::Pool> pools) {
        for (pass_ = 0; pass_ < 3; ++pass_) {
            for (auto pool = pools.rbegin(); pool != pools.rend(); ++pool) {
                (*pool)->for_each([this](PoolEntry& entry) {
                    if (!may_go(entry, pass_)) return;
                    release(entry);
                    follow();
                });
            }
        }
    }

    void report_leaks() const {
        if (leak_count_ == 0) return;
        std::string message;
        const bool named = attempt([&] {
            message = "still held at shutdown:" + leaks_;
            if (leak_count_ > most_leaks_named)
                message += fmt::format("\n  and {} more", leak_count_ - most_leaks_named);
        });
        report(Severity::warning, ErrorCode::leaked,
               named ? std::string_view(message) : "objects were still held at shutdown");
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
            attempt(
                [&] { leaks_ += fmt::format("\n  {} <- {}", describe(entry), count_of(entry.spawn_count, "handle")); });
        }
        entry.pool().release(entry, ReleaseCause::shutdown);
    }

    WorkList work_;
    CascadeInto cascading_;
    int pass_ = 0;
    std::string leaks_;
    std::size_t leak_count_ = 0;
};

}  // namespace

void release_unspawned(PoolSet& set) {
    set.finish_letting_go();
    WorkList work;
    for (const PoolSet::Pool& pool : set.by_creation()) {
        if (!pool->labels().reserved()) pool->for_each([&](PoolEntry& entry) { work.push_back(PoolCore::ref(entry)); });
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
    set.finish_letting_go();
    Teardown teardown(set);
    teardown.run(pools);
    if (report_leaks) teardown.report_leaks();
}

void destroy_all_pools(PoolSet& set) {
    set.closed = true;
    set.finish_letting_go();
    if (std::vector<PoolSet::Pool> all; attempt([&] { all = set.by_creation(); })) return destroy_pools(set, all, true);
    while (PoolCore* const first = set.first_from(lowest_rank)) {
        const PoolSet::Pool pool = first->shared_from_this();
        destroy_pools(set, {&pool, 1}, true);
    }
}

}  // namespace ebb::detail

#include <ebb/allocator.hpp>
#include <ebb/memory_mount.hpp>
#include <ebb/resource_manager.hpp>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <bitset>
#include <cstdlib>
#include <deque>
#include <sstream>

#include "support/diagnostics_log.hpp"
#include "support/references_in_use.hpp"

// Failures are noted, not thrown, since many are found inside destructors.
#define EBB_MODEL_CHECK(condition) note((condition), #condition)

namespace ebb::test::loads {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t asset_count = 10;
using Assets = std::bitset<asset_count>;

/// An operation and two arguments, then the same for what its callback or hook does.
using Step = std::array<std::uint8_t, 6>;

enum class Op : std::uint8_t {
    request,
    load,
    cancel,
    raise,
    drop,
    run_job,
    tick,
    collect,
    open_scope,
    close_scope,
    break_file,
    arm_finish,
    arm_unload,
    starve,
    drain,
    shutdown,
};

/// Repeats give the weights.
constexpr std::array ops{Op::request,    Op::request, Op::request,    Op::request,     Op::request,    Op::load,
                         Op::cancel,     Op::cancel,  Op::raise,      Op::drop,        Op::drop,       Op::drop,
                         Op::run_job,    Op::run_job, Op::run_job,    Op::tick,        Op::tick,       Op::tick,
                         Op::collect,    Op::collect, Op::open_scope, Op::close_scope, Op::break_file, Op::arm_finish,
                         Op::arm_unload, Op::starve,  Op::drain,      Op::shutdown};

class FailingAllocator final : public Allocator {
public:
    std::byte* allocate(std::size_t size, std::size_t alignment) noexcept override {
        return failing ? nullptr : default_allocator().allocate(size, alignment);
    }
    void deallocate(std::byte* memory, std::size_t size, std::size_t alignment) noexcept override {
        default_allocator().deallocate(memory, size, alignment);
    }

    bool failing = false;
};

FailingAllocator& allocator() {
    // Never destroyed, since slabs go back to it until the process ends.
    static auto* const instance = new FailingAllocator();
    return *instance;
}

/// One finished value of an asset.
struct Record {
    std::size_t asset = 0;
    std::vector<Record*> uses;
    int users = 0;
    bool destroyed = false;
};

/// How often each outcome was met; the empty key counts successes.
using Outcomes = std::map<std::optional<ErrorCode>, std::size_t>;

/// A host, and beside it what should be true of it.
class Machine {
public:
    Machine(const std::array<std::uint16_t, asset_count>& graph, std::uint8_t setup, Outcomes& outcomes)
        : outcomes_(outcomes), resources_(host_->add<ResourceManager>(options(setup))) {
        MemoryMount files;
        // An asset needs only later ones. Bundles take turns, so they form cycles.
        for (std::size_t i = asset_count; i-- > 0;) {
            std::vector<std::string> needs;
            closure_[i].set(i);
            for (std::size_t j = i + 1; j < asset_count; ++j) {
                if (!Assets(graph[i] & (graph[i] >> 3U))[j]) continue;
                needs.push_back(name(j));
                closure_[i] |= closure_[j];
            }
            files.add(name(i), Bytes(1, static_cast<std::byte>(i)), needs, std::to_string(i % 3)).value();
        }
        resources_.mount(std::make_unique<MemoryMount>(files)).value();
        resources_.add_loader({".m"}, Loader{this}).value();
    }
    Machine(const Machine&) = delete;
    ~Machine() { end(); }

    void step(const Step& step) {
        act(step);
        check_counts();
    }

    void end() {
        if (!host_) return;
        closing_ = true;
        host_->shutdown();
        host_.reset();
        for (const auto& job : std::exchange(jobs_, {})) job();
        allocator().failing = false;
        for (const Asset<Record*>& handle : handles_) EBB_MODEL_CHECK(!handle);
        for (const Request& request : requests_) EBB_MODEL_CHECK(request.ended);
        for (const Record& record : records_) EBB_MODEL_CHECK(record.destroyed);
        EBB_MODEL_CHECK(decoded_.use_count() == 1);
    }

    std::string failure;

private:
    struct Request {
        std::size_t asset = 0;
        std::optional<std::size_t> scope;
        LoadTicket ticket;
        bool made = false;
        bool cancelling = false;
        bool ended = false;
        float progress = 0;
    };
    struct ScopeModel {
        Scope scope;
        bool open = true;
        Assets held;
        std::size_t done = 0;
    };
    struct Decoded {
        std::size_t asset;
        std::shared_ptr<int> token;
    };
    struct Loader {
        Machine* machine;

        [[nodiscard]] Result<Decoded> decode(const AssetFile& file) const {
            const auto asset = static_cast<std::size_t>(file.bytes.at(0));
            if (machine->broken_[asset] && asset % 2 == 0) return Error(ErrorCode::corrupt, "broken");
            return Decoded{asset, machine->decoded_};
        }
        [[nodiscard]] Result<Record*> finish(const Decoded& decoded, const LoadContext& context) const {
            return machine->finish(decoded.asset, context);
        }
        void unload(Record* record) const { machine->unload(*record); }
    };

    static std::string name(std::size_t asset) { return std::to_string(asset) + ".m"; }

    ResourceOptions options(std::uint8_t setup) {
        ResourceOptions options{.workers = 0, .tick_budget = {.count = setup % 5 + 1U}};
        if (setup % 4 != 0) options.executor = [this](std::function<void()> job) { jobs_.push_back(std::move(job)); };
        if (setup % 3 == 0) options.byte_budget = 4;
        return options;
    }

    void note(bool holds, const char* condition) {
        if (!holds && failure.empty()) failure = condition;
    }

    Result<Record*> finish(std::size_t asset, const LoadContext& context) {
        if (broken_[asset]) return Error(ErrorCode::corrupt, "broken");
        Record& record = records_.emplace_back(Record{asset});
        for (const Name dependency : context.dependencies()) {
            Record* const used = *context.dependency<Record*>(dependency.view()).value();
            EBB_MODEL_CHECK(!used->destroyed);
            ++used->users;
            record.uses.push_back(used);
        }
        EBB_MODEL_CHECK(!live_[asset]);
        live_.set(asset);
        finishing_.set(asset);
        if (const auto inner = std::exchange(in_finish_, {})) call_back_in(*inner);
        finishing_.reset(asset);
        return &record;
    }

    void unload(Record& record) {
        EBB_MODEL_CHECK(!record.destroyed && record.users == 0);
        EBB_MODEL_CHECK(closing_ || holds_of(record.asset) == 0);
        record.destroyed = true;
        live_.reset(record.asset);
        if (const auto inner = std::exchange(in_unload_, {})) call_back_in(*inner);
        for (Record* const used : record.uses) --used->users;
    }

    void call_back_in(const Step& step) {
        if (!host_) return;
        ++depth_;
        // Its own callback does nothing, so that every step ends.
        act({step[3], step[4], step[5], 255, 0, 0});
        --depth_;
        called_back_in_ = true;
    }

    void act(const Step& step) {
        if (step[0] >= 8 * ops.size()) return;
        const std::size_t a = step[1];
        const std::size_t b = step[2];
        switch (ops[step[0] % ops.size()]) {
            case Op::request:
                return request(a % asset_count, pick_scope(b), step);
            case Op::load:
                return load(a % asset_count, pick_scope(b));
            case Op::cancel:
                return cancel(a);
            case Op::raise:
                if (!requests_.empty()) recent(a).ticket.raise_priority(static_cast<std::int32_t>(b % 4));
                return;
            case Op::drop:
                if (!handles_.empty()) handles_.erase(handles_.begin() + static_cast<int>(a % handles_.size()));
                return;
            case Op::run_job:
                return run_job(a);
            case Op::tick:
                return host_->tick(a % 8 == 0 ? 61s : 0s);
            case Op::collect:
                return collect();
            case Op::open_scope:
                scopes_.push_back({resources_.open_scope()});
                scopes_.back().open = static_cast<bool>(scopes_.back().scope);
                EBB_MODEL_CHECK(scopes_.back().open || closing_);
                return;
            case Op::close_scope:
                return close_scope(pick_scope(a | 1U), b % 3 == 0);
            case Op::break_file:
                broken_ = b % 2 == 0 ? Assets() : Assets().set(a % asset_count);
                was_broken_ |= broken_;
                return;
            case Op::arm_finish:
                in_finish_ = step;
                return;
            case Op::arm_unload:
                in_unload_ = step;
                return;
            case Op::starve:
                allocator().failing = a % 3 == 0;
                was_starved_ = was_starved_ || allocator().failing;
                if (depth_ == 0) ReferencePool::trim_all();
                return;
            case Op::drain:
                return drain();
            case Op::shutdown:
                if (a % 8 != 0) return;
                closing_ = true;
                return host_->shutdown();
        }
    }

    std::optional<std::size_t> pick_scope(std::size_t choice) const {
        if (choice % 2 == 0 || scopes_.empty()) return std::nullopt;
        return scopes_.size() - 1 - choice / 2 % std::min<std::size_t>(scopes_.size(), 3);
    }
    Request& recent(std::size_t choice) {
        return requests_[requests_.size() - 1 - choice % std::min<std::size_t>(requests_.size(), 6)];
    }
    LoadOptions options_for(std::optional<std::size_t> scope) const {
        return {.scope = scope ? scopes_[*scope].scope.id() : ScopeId()};
    }

    void request(std::size_t asset, std::optional<std::size_t> scope, const Step& step) {
        Request& made = requests_.emplace_back(Request{asset, scope});
        made.ticket = resources_.load_async<Record*>(name(asset), options_for(scope), [this, &made, step](auto result) {
            EBB_MODEL_CHECK(made.made && !made.ended);
            made.ended = true;
            accept(made, std::move(result), step[2] % 3 == 0);
            call_back_in(step);
        });
        made.made = true;
        if (made.ticket.pending()) return;
        EBB_MODEL_CHECK(closing_);
        made.ended = true;
    }

    void load(std::size_t asset, std::optional<std::size_t> scope) {
        Result<Asset<Record*>> result = resources_.load<Record*>(name(asset), options_for(scope));
        accept({asset, scope}, std::move(result), true);
    }

    /// Every outcome needs a reason that the model knows of.
    void accept(const Request& request, Result<Asset<Record*>> result, bool keep) {
        ++outcomes_[result ? std::nullopt : std::optional(result.error().code())];
        const bool scope_closed = request.scope && !scopes_[*request.scope].open;
        if (result) {
            EBB_MODEL_CHECK(!request.cancelling && !(request.made && scope_closed));
            const Record& record = ***result;
            EBB_MODEL_CHECK(record.asset == request.asset && !record.destroyed);
            if (request.scope && !scope_closed) scopes_[*request.scope].held.set(request.asset);
            if (keep) handles_.push_back(std::move(*result));
            return;
        }
        const ErrorCode code = result.error().code();
        const Assets needs = closure_[request.asset];
        EBB_MODEL_CHECK(!request.cancelling || code == ErrorCode::cancelled);
        EBB_MODEL_CHECK((code == ErrorCode::cancelled && (request.cancelling || scope_closed || closing_)) ||
                        (code == ErrorCode::closed && (scope_closed || closing_)) ||
                        (code == ErrorCode::corrupt && (needs & was_broken_).any()) ||
                        (code == ErrorCode::cycle && !request.made && ((needs & finishing_).any() || was_starved_)) ||
                        (code == ErrorCode::out_of_memory && was_starved_));
    }

    void cancel(std::size_t choice) {
        if (requests_.empty()) return;
        Request& request = recent(choice);
        const bool pending = !request.ended;
        request.cancelling = true;
        EBB_MODEL_CHECK(request.ticket.cancel() == pending && request.ended);
    }

    void run_job(std::size_t choice) {
        if (jobs_.empty()) return;
        // A job takes the most urgent read, so an urgent request that is withdrawn again picks any read to go next.
        const std::vector<LoadStatus> loads = resources_.loads();
        if (!loads.empty() && !closing_) {
            const Name next = loads[choice % loads.size()].name;
            if (choice % 2 == 0) resources_.preload(next, {.priority = ++urgency_}).cancel();
        }
        const std::function<void()> job = std::move(jobs_.front());
        jobs_.pop_front();
        job();
    }

    void close_scope(std::optional<std::size_t> index, bool gradually) {
        if (!index) return;
        ScopeModel& model = scopes_[*index];
        if (!std::exchange(model.open, false)) return model.scope.close();
        const Assets held = std::exchange(model.held, {});
        called_back_in_ = false;
        std::vector<const Request*> own;
        for (const Request& request : requests_) {
            if (request.scope == index) own.push_back(&request);
        }
        gradually ? model.scope.close_gradually() : model.scope.close();
        for (const Request* const request : own) EBB_MODEL_CHECK(request->ended);
        if (depth_ != 0 || gradually || called_back_in_) return;
        Assets kept = needed(true);
        for (std::size_t i = 0; i < asset_count; ++i) {
            if (live_[i] && !held[i]) kept |= closure_[i];
        }
        EBB_MODEL_CHECK((held & live_ & ~kept).none());
    }

    void collect() {
        pools_.collect();
        if (depth_ != 0) return;
        EBB_MODEL_CHECK((live_ & ~needed(true)).none());
        EBB_MODEL_CHECK(needed(true).any() || resources_.bundles().empty());
    }

    void drain() {
        if (depth_ != 0) return;
        for (int ticks = 0; ticks < 1000 && resources_.pending_requests() != 0; ++ticks) {
            while (!jobs_.empty()) run_job(1);
            host_->tick(0s);
        }
        EBB_MODEL_CHECK(resources_.pending_requests() == 0 && resources_.loads().empty());
        was_broken_ = broken_;
        was_starved_ = allocator().failing;
    }

    [[nodiscard]] std::size_t holds_of(std::size_t asset) const {
        return static_cast<std::size_t>(
            std::ranges::count_if(handles_, [&](const auto& handle) { return handle && (*handle)->asset == asset; }) +
            std::ranges::count_if(scopes_, [&](const ScopeModel& scope) { return scope.held[asset]; }));
    }

    [[nodiscard]] Assets needed(bool by_requests_too) const {
        Assets all;
        for (std::size_t i = 0; i < asset_count; ++i) {
            if (holds_of(i) != 0) all |= closure_[i];
        }
        for (const Request& request : requests_) {
            if (by_requests_too && !request.ended) all |= closure_[request.asset];
        }
        return all;
    }

    void check_counts() {
        std::array<std::size_t, asset_count> waiting{};
        std::size_t pending = 0;
        for (Request& request : requests_) {
            EBB_MODEL_CHECK(request.ticket.pending() != request.ended);
            if (request.ended) continue;
            ++pending;
            ++waiting[request.asset];
            const float before = std::exchange(request.progress, request.ticket.progress());
            EBB_MODEL_CHECK(before <= request.progress && request.progress <= 1);
        }
        EBB_MODEL_CHECK(resources_.pending_requests() == pending);
        EBB_MODEL_CHECK(pending != 0 || resources_.loads().empty());
        EBB_MODEL_CHECK(resources_.asset_pool().size() == live_.count());
        if (closing_) return EBB_MODEL_CHECK(pending == 0 && live_.none() && resources_.bundles().empty());

        EBB_MODEL_CHECK((needed(false) & ~live_).none());
        for (std::size_t i = 0; i < asset_count; ++i) {
            EBB_MODEL_CHECK(!live_[i] || (closure_[i] & ~live_).none());
        }
        for (const AssetStatus& status : resources_.assets()) {
            const auto asset = static_cast<std::size_t>(status.name.view()[0] - '0');
            const std::size_t spawns = assets_.get(status.object)->spawn_count();
            EBB_MODEL_CHECK(live_[asset] && !status.bundle.empty());
            EBB_MODEL_CHECK(holds_of(asset) <= spawns && spawns <= holds_of(asset) + waiting[asset]);
        }
        for (ScopeModel& model : scopes_) {
            EBB_MODEL_CHECK(static_cast<bool>(model.scope) == model.open);
            if (!model.open) continue;
            const Progress progress = model.scope.progress();
            EBB_MODEL_CHECK(std::exchange(model.done, progress.done) <= progress.done);
            EBB_MODEL_CHECK(progress.finished() == std::ranges::none_of(requests_, [&](const Request& request) {
                                return !request.ended && request.scope && &scopes_[*request.scope] == &model;
                            }));
        }
    }

    Outcomes& outcomes_;
    DiagnosticsLog log_;
    /// Each asset with all that it needs.
    std::array<Assets, asset_count> closure_;
    Assets live_, finishing_, broken_, was_broken_;
    bool was_starved_ = false;
    bool closing_ = false;
    bool called_back_in_ = false;
    int depth_ = 0;
    std::int32_t urgency_ = 4;
    std::optional<Step> in_finish_, in_unload_;
    std::shared_ptr<int> decoded_ = std::make_shared<int>();
    std::deque<Record> records_;
    std::deque<Request> requests_;
    std::deque<ScopeModel> scopes_;
    std::vector<Asset<Record*>> handles_;
    std::deque<std::function<void()>> jobs_;
    std::optional<Host> host_{std::in_place};
    ResourceManager& resources_;
    ObjectPoolManager& pools_ = host_->add<ObjectPoolManager>();
    ObjectPool<detail::AssetObject> assets_ = pools_.find<detail::AssetObject>(resources_.asset_pool().name()).value();
};

/// For a longer run, or another seed: RC_PARAMS="max_success=10000 seed=7".
TEST(LoadModel, CountsAgreeAfterEveryStepAndAllIsDestroyedOnceUsersFirst) {
    rc::detail::TestParams params = rc::detail::configuration().testParams;
    const char* const given = std::getenv("RC_PARAMS");
    if (given == nullptr || std::string_view(given).find("seed=") == std::string_view::npos) params.seed = 1;

    Allocator& usual = set_allocator(allocator());
    const std::uint64_t in_use = references_in_use();
    Outcomes outcomes;
    std::size_t steps_run = 0;
    const auto property = [&] {
        const auto any_step = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Step>());
        const auto graph =
            *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::array<std::uint16_t, asset_count>>());
        const auto setup = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint8_t>());
        const auto steps = *rc::gen::scale(4.0, rc::gen::container<std::vector<Step>>(any_step));
        ReferencePool::trim_all();
        Machine machine(graph, setup, outcomes);
        for (const Step& step : steps) {
            machine.step(step);
            ++steps_run;
            RC_ASSERT(machine.failure == std::string());
        }
        machine.end();
        RC_ASSERT(machine.failure == std::string());
        RC_ASSERT(references_in_use() == in_use);
    };
    const rc::detail::TestResult result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
    set_allocator(usual);

    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    ASSERT_TRUE(result.is<rc::detail::SuccessResult>()) << "seed " << params.seed << "\n" << message.str();
    std::cout << steps_run << " steps with seed " << params.seed << ";";
    for (const auto& [code, count] : outcomes) std::cout << " " << (code ? to_string(*code) : "ok") << " " << count;
    std::cout << "\n";
    if (steps_run < 5000) return;
    for (const ErrorCode code :
         {ErrorCode::cancelled, ErrorCode::closed, ErrorCode::corrupt, ErrorCode::out_of_memory}) {
        EXPECT_TRUE(outcomes.contains(code)) << "no load ended as " << to_string(code);
    }
}

}  // namespace
}  // namespace ebb::test::loads

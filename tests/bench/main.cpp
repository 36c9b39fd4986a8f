#include <fmt/core.h>

#include <map>
#include <thread>

#include "bench.hpp"

namespace {

bool all_agreed = true;

/// Keeps the median of each benchmark's repetitions, and prints Ebb beside its peers.
class TableReporter final : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& /*context*/) override { return true; }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            const auto rate = run.counters.find("items_per_second");
            if (run.aggregate_name != "median" || rate == run.counters.end()) continue;
            const std::string& name = run.run_name.function_name;
            rates_[name.substr(0, name.find('/'))][name.substr(name.find('/') + 1)] = rate->second.value;
        }
    }

    void Finalize() override {
        fmt::print(
            "| Case | Ebb, ns per item | Peers, ns per item (Ebb's speed as a multiple of theirs) |\n|---|--:|---|\n");
        for (auto& [name, rates] : rates_) {
            const double own = rates["ebb"];
            std::string peers;
            for (const auto& [peer, rate] : rates) {
                if (peer == "ebb") continue;
                peers += fmt::format("{}`{}` {:.1f} ({:.2f})", peers.empty() ? "" : ", ", peer, 1e9 / rate, own / rate);
            }
            fmt::print("| `{}` | {:.1f} | {} |\n", name, 1e9 / own, peers);
        }
    }

private:
    std::map<std::string, std::map<std::string, double>> rates_;
};

}  // namespace

bool bench::agrees(const std::string& name, std::uint64_t checksum) {
    static std::map<std::string, std::uint64_t> first;
    const bool same = first.try_emplace(name, checksum).first->second == checksum;
    all_agreed = all_agreed && same;
    return same;
}

int main(int argc, char** argv) {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    if (mode == "--memory") {
        bench::print_memory();
        return 0;
    }
    // The C library takes shortcuts until a process has had a second thread. Games have, and the order of the cases
    // must not matter.
    std::thread([] {}).join();
    bench::add_reference_cases();
    bench::add_pool_cases();
    bench::add_entity_cases();
    bench::add_frame_cases();
    bench::add_mixed_frame_cases();
    bench::add_asset_cases();

    std::vector<std::string> words(argv, argv + argc);
    if (mode == "--table") {
        words[1] = "--benchmark_repetitions=9";
        words.insert(words.begin() + 2, {"--benchmark_min_time=0.1", "--benchmark_enable_random_interleaving=true"});
    }
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) arguments.push_back(word.data());
    int count = static_cast<int>(arguments.size());
    benchmark::Initialize(&count, arguments.data());
    if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
    TableReporter table;
    benchmark::RunSpecifiedBenchmarks(mode == "--table" ? &table : nullptr);
    benchmark::Shutdown();
    if (!all_agreed) fmt::print(stderr, "ebb_bench: the implementations of a case disagree on its checksum\n");
    return all_agreed ? 0 : 1;
}

#include <fmt/core.h>
#include <libdeflate.h>
#include <unistd.h>
#include <zip.h>
#include <ebb/memory_mount.hpp>
#include <ebb/pack.hpp>
#include <ebb/resource_manager.hpp>

#include <fstream>
#include <thread>

#ifdef EBB_HAS_ENTT
#include <entt/core/hashed_string.hpp>
#include <entt/resource/cache.hpp>
#endif

#include "bench.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t held_assets = 1000;

std::string sprite_name(std::size_t number) { return fmt::format("sprites/{}.bin", number); }

void hit_ebb(benchmark::State& state) {
    ebb::Host host;
    auto& resources = host.add<ebb::ResourceManager>();
    ebb::MemoryMount files;
    resources.mount(std::make_unique<ebb::MemoryMount>(files)).value();
    std::vector<ebb::Asset<ebb::Bytes>> held;
    for (std::size_t i = 0; i < held_assets; ++i) {
        files.add(sprite_name(i), ebb::Bytes(16)).value();
        held.push_back(*resources.load<ebb::Bytes>(sprite_name(i)));
    }
    std::vector<ebb::Name> names;
    for (const std::uint32_t number : shuffled(held_assets)) names.emplace_back(sprite_name(number));
    for ([[maybe_unused]] auto step : state) {
        for (const ebb::Name name : names) {
            const ebb::Result<ebb::Asset<ebb::Bytes>> asset = resources.load<ebb::Bytes>(name);
            benchmark::DoNotOptimize(asset->get());
        }
    }
    count_items(state, held_assets);
}

#ifdef EBB_HAS_ENTT
void hit_entt(benchmark::State& state) {
    entt::resource_cache<ebb::Bytes> cache;
    const auto id_of = [](std::size_t number) { return entt::hashed_string::value(sprite_name(number).c_str()); };
    std::vector<entt::resource<ebb::Bytes>> held;
    for (std::size_t i = 0; i < held_assets; ++i) held.push_back(cache.load(id_of(i), ebb::Bytes(16)).first->second);
    std::vector<entt::id_type> ids;
    for (const std::uint32_t number : shuffled(held_assets)) ids.push_back(id_of(number));
    for ([[maybe_unused]] auto step : state) {
        for (const entt::id_type id : ids) {
            const entt::resource<ebb::Bytes> asset = cache[id];
            benchmark::DoNotOptimize(&*asset);
        }
    }
    count_items(state, held_assets);
}
#endif

/// A temporary pack of 10,000 deflated 4 KiB files of made-up words, in 20 bundles.
struct ColdPack {
    static constexpr std::size_t count = 10'000;

    ColdPack() {
        std::mt19937 random(1);
        std::vector<std::string> words(200);
        for (std::string& word : words) {
            word.resize(3 + random() % 6);
            for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
        }
        for (std::size_t i = 0; i < count; ++i) {
            names.emplace_back(fmt::format("bundle{:02}/{:05}.bin", i / (count / 20), i));
            const fs::path path = root / "loose" / names.back().view();
            std::string text;
            while (text.size() < 4096) text += words[random() % words.size()] + ' ';
            fs::create_directories(path.parent_path());
            std::ofstream(path, std::ios::binary).write(text.data(), 4096);
        }
        ebb::pack(root / "loose", folder).value();
        fs::remove_all(root / "loose");
    }
    ColdPack(const ColdPack&) = delete;
    ColdPack& operator=(const ColdPack&) = delete;
    ~ColdPack() { fs::remove_all(root); }

    static const ColdPack& get() {
        static const ColdPack pack;
        return pack;
    }

    fs::path root = fs::temp_directory_path() / fmt::format("ebb_bench_{}", getpid());
    fs::path folder = root / "pack";
    std::vector<ebb::Name> names;
};

void cold_ebb(benchmark::State& state) {
    const ColdPack& pack = ColdPack::get();
    for ([[maybe_unused]] auto step : state) {
        {
            ebb::Host host;
            auto& resources = host.add<ebb::ResourceManager>();
            std::vector<ebb::Asset<ebb::Bytes>> kept;
            resources.mount(pack.folder).value();
            for (const ebb::Name name : pack.names) {
                resources.load_async<ebb::Bytes>(name, {}, [&kept](auto asset) { kept.push_back(*std::move(asset)); });
            }
            while (kept.size() < ColdPack::count) {
                host.tick(1ms);
                std::this_thread::yield();
            }
            state.PauseTiming();
        }
        state.ResumeTiming();
    }
    count_items(state, ColdPack::count);
}

/// With `inflater`, libzip only fetches the entries and libdeflate inflates and checks them, as in Ebb's own reader.
void cold_bare_zip(benchmark::State& state, libdeflate_decompressor* inflater) {
    const ColdPack& pack = ColdPack::get();
    for ([[maybe_unused]] auto step : state) {
        std::vector<ebb::Bytes> kept;
        std::vector<zip_t*> bundles;
        ebb::Bytes deflated;
        for (const fs::directory_entry& file : fs::recursive_directory_iterator(pack.folder)) {
            if (file.path().extension() != ".zip") continue;
            zip_t* const bundle = bundles.emplace_back(zip_open(file.path().c_str(), ZIP_RDONLY, nullptr));
            for (zip_int64_t index = 0; index < zip_get_num_entries(bundle, 0); ++index) {
                zip_stat_t status;
                zip_stat_index(bundle, index, 0, &status);
                zip_file_t* const entry = zip_fopen_index(bundle, index, inflater != nullptr ? ZIP_FL_COMPRESSED : 0);
                ebb::Bytes& bytes = kept.emplace_back(status.size);
                if (inflater == nullptr) {
                    zip_fread(entry, bytes.data(), bytes.size());
                } else {
                    deflated.resize(status.comp_size);
                    zip_fread(entry, deflated.data(), deflated.size());
                    libdeflate_deflate_decompress(inflater, deflated.data(), deflated.size(), bytes.data(),
                                                  bytes.size(), nullptr);
                    if (libdeflate_crc32(0, bytes.data(), bytes.size()) != status.crc)
                        state.SkipWithError("a file is corrupt");
                }
                zip_fclose(entry);
            }
        }
        state.PauseTiming();
        if (kept.size() != ColdPack::count) state.SkipWithError("some files were not read");
        std::ranges::for_each(bundles, zip_discard);
        kept.clear();
        state.ResumeTiming();
    }
    count_items(state, ColdPack::count);
}

constexpr std::size_t graph_size = 3001;

/// Asset 0 is the root. In a ladder, every third asset needs the next two, which both need the one after.
void load_graph(benchmark::State& state, bool ladder) {
    ebb::MemoryMount files;
    for (std::size_t i = 0; i < graph_size; ++i) {
        std::vector<std::string> needs;
        if (i + 1 < graph_size) needs.push_back(sprite_name(ladder && i % 3 == 1 ? i + 2 : i + 1));
        if (i + 1 < graph_size && ladder && i % 3 == 0) needs.push_back(sprite_name(i + 2));
        files.add(sprite_name(i), ebb::Bytes(16), needs).value();
    }
    ebb::Host host;
    auto& resources = host.add<ebb::ResourceManager>();
    resources.mount(std::make_unique<ebb::MemoryMount>(files)).value();
    const ebb::Name root = sprite_name(0);
    for ([[maybe_unused]] auto step : state) {
        resources.load<ebb::Bytes>(root).value();
        state.PauseTiming();
        if (resources.asset_pool().size() != graph_size) state.SkipWithError("some assets were not loaded");
        host.add<ebb::ObjectPoolManager>().collect();
        state.ResumeTiming();
    }
    count_items(state, graph_size);
}

}  // namespace

void add_asset_cases() {
    add("asset_hit/ebb", hit_ebb);
#ifdef EBB_HAS_ENTT
    add("asset_hit/entt", hit_entt);
#endif
    add("cold_load/ebb", cold_ebb)->UseRealTime();
    add("cold_load/bare_zip", [](auto& state) { cold_bare_zip(state, nullptr); })->UseRealTime();
    add("cold_load/bare_libdeflate", [](auto& state) {
        libdeflate_decompressor* const inflater = libdeflate_alloc_decompressor();
        cold_bare_zip(state, inflater);
        libdeflate_free_decompressor(inflater);
    })->UseRealTime();
    add("load_chain/ebb", [](auto& state) { load_graph(state, false); });
    add("load_ladder/ebb", [](auto& state) { load_graph(state, true); });
}

}  // namespace bench

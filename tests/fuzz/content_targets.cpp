#include "content/config.hpp"
#include "content/manifest.hpp"
#include "fuzz.hpp"

#include <ebb/detail/encoding.hpp>
#include <ebb/mount.hpp>
#include <ebb/scanner.hpp>

#include <algorithm>
#include <sstream>

namespace ebb::fuzz {
namespace {

void check_message(const Error& error) {
    require(!error.message().empty() && detail::is_utf8(error.message()), "an error has a message in UTF-8");
}

Result<detail::Manifest> parse(std::string_view text) {
    return detail::parse_manifest([&] { return std::exchange(text, {}); });
}

std::string written(const detail::Manifest& manifest) {
    std::ostringstream out;
    detail::write_manifest(manifest, out);
    return out.str();
}

void fuzz_manifest(std::string_view input) {
    const Result<detail::Manifest> manifest = parse(detail::decode_text(input));
    if (!manifest) return check_message(manifest.error());
    for (const detail::Manifest::AssetEntry& asset : manifest->assets) {
        require(manifest->find_asset(asset.name) == &asset, "each asset is found");
        require(manifest->find_bundle(asset.bundle) != nullptr, "each asset has a bundle");
        require(normalize_asset_name(asset.name).value_or({}) == asset.name, "names are normalized");
    }
    const std::string text = written(*manifest);
    require(written(parse(text).value()) == text, "a manifest reads back as it was written");
}

void fuzz_config(std::string_view input) {
    require(detail::is_utf8(detail::decode_text(input)), "decoded text is UTF-8");
    const Result<detail::ContentConfig> config = detail::parse_config(input);
    if (!config) return check_message(config.error());
    for (const char* name : {"a", "maps/é.tmx", "aaaaaaaaaaaaaaaa/aaaaaaaa/a/a/a/a.png"}) {
        require(!config->bundle_of(name).empty(), "every name has a bundle");
        static_cast<void>(config->exclude.matches(name));
    }
}

class MemoryFile final : public ScanFile {
public:
    MemoryFile(std::string_view name, std::string_view bytes) : name_(name), bytes_(bytes) {}

    [[nodiscard]] std::string_view name() const override { return name_; }
    [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
    Result<std::string> read(std::uint64_t offset, std::size_t count) override {
        return std::string(bytes_.substr(std::min<std::size_t>(offset, bytes_.size()), count));
    }
    bool has_file(std::string_view path) override { return path == "a b.mtl"; }
    std::vector<std::string> files_beside() override { return {std::string(40, 'a'), "m1_2.tmx", "é.tmx"}; }

private:
    std::string_view name_;
    std::string_view bytes_;
};

void scan_as(std::string_view name, std::string_view input) {
    static const Scanners scanners;
    MemoryFile file(name, input);
    const Result<References> references = (*scanners.find(name))(file);
    if (!references) return check_message(references.error());
    require(name == "a.world" || references->size() <= input.size(), "each reference takes a byte of the file");
}

const Target manifest("manifest", fuzz_manifest);
const Target config("config", fuzz_config);
const Target gltf("gltf", [](std::string_view input) { scan_as("a.glb", input); });
const Target tiled_xml("tiled_xml", [](std::string_view input) { scan_as("a.tmx", input); });
const Target tiled_json("tiled_json", [](std::string_view input) {
    scan_as("a.tmj", input);
    scan_as("a.json", input);
});
const Target tiled_world("tiled_world", [](std::string_view input) { scan_as("a.world", input); });
const Target obj("obj", [](std::string_view input) { scan_as("a.obj", input); });
const Target mtl("mtl", [](std::string_view input) { scan_as("a.mtl", input); });

}  // namespace
}  // namespace ebb::fuzz

#include "content/manifest.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <ostream>

namespace ebb::detail {
namespace {

constexpr std::string_view format_name = "ebb-pack";

template <class Entry>
const Entry* find_by_name(const std::vector<Entry>& entries, std::string_view name) {
    const auto found =
        std::ranges::lower_bound(entries, name, {}, [](const Entry& e) { return std::string_view(e.name); });
    return found != entries.end() && found->name == name ? &*found : nullptr;
}

template <class Entry>
Result<> sort_by_name(std::vector<Entry>& entries) {
    if (std::ranges::adjacent_find(entries, std::greater_equal(), &Entry::name) == entries.end()) return {};
    std::ranges::sort(entries, {}, &Entry::name);
    const auto twin = std::ranges::adjacent_find(entries, {}, &Entry::name);
    if (twin == entries.end()) return {};
    return Error(ErrorCode::corrupt, fmt::format("\"{}\" is listed twice", printable(twin->name)));
}

void sort_unique(std::vector<std::string>& names) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
}

/// Keys come in any order, and unknown ones are skipped. A fault does not end the walk, because a later `format` or
/// `version` may give a better explanation.
class ManifestVisitor final : public JsonVisitor {
public:
    void enter(std::string_view key, JsonContainer container) override {
        const Place parent = open_.empty() ? Place::outside : open_.back();
        const Place place = place_within(parent, key);
        const bool is_object = place == Place::root || place == Place::bundle || place == Place::asset;
        const bool fits = place == Place::unknown || is_object == (container == JsonContainer::object);
        if (!fits || parent == Place::dependencies || parent == Place::external) wrong_type(key);
        open_.push_back(fits && !fault_ ? place : Place::unknown);
        if (open_.back() == Place::asset) {
            if (manifest_.assets.size() == limits::assets) fault_ = limits::too_many("assets", limits::assets);
            manifest_.assets.emplace_back();
            has_size_ = has_crc_ = false;
        }
        if (open_.back() == Place::bundle) manifest_.bundles.emplace_back();
        if (open_.back() == Place::assets) has_assets_ = true;
    }

    void leave() override {
        if (open_.back() == Place::asset) check(manifest_.assets.back());
        if (open_.back() == Place::bundle) check(manifest_.bundles.back());
        open_.pop_back();
    }

    void scalar(std::string_view key, const JsonScalar& value) override {
        const Place place = open_.empty() ? Place::unknown : open_.back();
        const auto* const text = std::get_if<std::string_view>(&value);
        const auto* const number = std::get_if<std::uint64_t>(&value);
        if (place == Place::asset && text != nullptr && (key == "name" || key == "bundle")) {
            (key == "name" ? manifest_.assets.back().name : manifest_.assets.back().bundle) = *text;
        } else if (place == Place::asset && number != nullptr && key == "size") {
            manifest_.assets.back().size = *number;
            has_size_ = true;
        } else if (place == Place::asset && number != nullptr && key == "crc32") {
            manifest_.assets.back().crc32 = static_cast<std::uint32_t>(*number);
            has_crc_ = *number <= std::numeric_limits<std::uint32_t>::max();
        } else if (place == Place::dependencies && text != nullptr) {
            add_name(manifest_.assets.back().dependencies, *text);
        } else if (place == Place::external && text != nullptr) {
            add_name(manifest_.external, *text);
        } else if (place == Place::bundle && text != nullptr && (key == "name" || key == "file")) {
            (key == "name" ? manifest_.bundles.back().name : manifest_.bundles.back().file) = *text;
        } else if (place == Place::root && key == "format") {
            ours_ = text != nullptr && *text == format_name;
            if (!ours_) stop();
        } else if (place == Place::root && key == "version" && number != nullptr) {
            version_ = *number;
        } else if (place == Place::dependencies || place == Place::external ||
                   place_within(place, key) != Place::unknown) {
            wrong_type(key);
        }
    }

    Result<Manifest> finish(const Result<>& walked) {
        if (!ours_ && !walked) return Error(ErrorCode::not_found, walked.error().message());
        if (!ours_) return Error::literal(ErrorCode::wrong_type, "it is not the manifest of a pack");
        if (version_ > manifest_version) {
            return Error(
                ErrorCode::unsupported_version,
                fmt::format("format version {} is newer than this Ebb reads, which is {}; update Ebb or pack again",
                            version_, manifest_version));
        }
        if (!walked) return walked.error();
        if (version_ == 0 || !has_assets_) fail(R"("version" or "assets" is missing or wrong)");
        if (fault_) return *fault_;
        if (const Result<> sorted = sort_by_name(manifest_.bundles); !sorted) return sorted.error();
        if (const Result<> sorted = sort_by_name(manifest_.assets); !sorted) return sorted.error();
        sort_unique(manifest_.external);
        for (const Manifest::AssetEntry& asset : manifest_.assets) {
            if (manifest_.find_bundle(asset.bundle) != nullptr) continue;
            return Error(ErrorCode::corrupt, fmt::format("asset \"{}\" is in bundle \"{}\", which is not listed",
                                                         printable(asset.name), printable(asset.bundle)));
        }
        return std::move(manifest_);
    }

private:
    enum class Place : std::uint8_t { outside, root, bundles, bundle, assets, asset, dependencies, external, unknown };

    static Place place_within(Place parent, std::string_view key) {
        if (parent == Place::assets) return Place::asset;
        if (parent == Place::asset && key == "dependencies") return Place::dependencies;
        if (parent == Place::bundles) return Place::bundle;
        if (parent == Place::root && key == "assets") return Place::assets;
        if (parent == Place::root && key == "bundles") return Place::bundles;
        if (parent == Place::root && key == "external") return Place::external;
        return parent == Place::outside ? Place::root : Place::unknown;
    }

    void fail(std::string_view why) {
        if (!fault_) fault_.emplace(ErrorCode::corrupt, why);
    }

    void wrong_type(std::string_view key) {
        fail(key.empty() ? "an item of a list has the wrong type"
                         : fmt::format("\"{}\" is not a list", printable(key)));
    }

    void check_name(std::string_view name) {
        const std::string_view fault = name_fault(name);
        if (!fault.empty()) fail(fmt::format("\"{}\": {}", printable(name), fault));
    }

    void add_name(std::vector<std::string>& names, std::string_view name) {
        check_name(name);
        if (names.size() == limits::references) fault_ = limits::too_many("names in a list", limits::references);
        if (!fault_) names.emplace_back(name);
    }

    void check(Manifest::AssetEntry& asset) {
        if (asset.name.empty() || !has_size_ || !has_crc_) {
            fail(fmt::format(R"(asset "{}" lacks a valid "name", "size" or "crc32")", printable(asset.name)));
        }
        check_name(asset.name);
        sort_unique(asset.dependencies);
    }

    void check(const Manifest::BundleEntry& bundle) {
        if (!name_fault(bundle.file).empty() || bundle.file.find_first_of("/:") != std::string::npos) {
            fail(fmt::format("bundle \"{}\" does not name a file beside the manifest", printable(bundle.name)));
        }
    }

    Manifest manifest_;
    std::vector<Place> open_;
    std::optional<Error> fault_;
    std::uint64_t version_ = 0;
    bool ours_ = false;
    bool has_assets_ = false;
    bool has_size_ = false;
    bool has_crc_ = false;
};

std::string json_list(const std::vector<std::string>& names) {
    std::string list;
    for (const std::string& name : names) list.append(list.empty() ? "" : ",").append(json_quote(name));
    return "[" + list + "]";
}

}  // namespace

const Manifest::BundleEntry* Manifest::find_bundle(std::string_view name) const { return find_by_name(bundles, name); }

const Manifest::AssetEntry* Manifest::find_asset(std::string_view name) const { return find_by_name(assets, name); }

Result<Manifest> parse_manifest(const TextPieces& text) {
    ManifestVisitor visitor;
    const Result<> walked = walk_json(text, visitor);
    return visitor.finish(walked);
}

void write_manifest(const Manifest& manifest, std::ostream& out) {
    out << fmt::format("{{\"format\":\"{}\",\"version\":{},\n\"bundles\":[", format_name, manifest_version);
    for (const Manifest::BundleEntry& bundle : manifest.bundles) {
        out << (&bundle == manifest.bundles.data() ? "\n" : ",\n")
            << fmt::format(R"({{"name":{},"file":{}}})", json_quote(bundle.name), json_quote(bundle.file));
    }
    out << "\n],\n\"assets\":[";
    for (const Manifest::AssetEntry& asset : manifest.assets) {
        out << (&asset == manifest.assets.data() ? "\n" : ",\n")
            << fmt::format(R"({{"name":{},"bundle":{},"size":{},"crc32":{})", json_quote(asset.name),
                           json_quote(asset.bundle), asset.size, asset.crc32);
        if (!asset.dependencies.empty()) out << R"(,"dependencies":)" << json_list(asset.dependencies);
        out << '}';
    }
    out << "\n],\n\"external\":" << json_list(manifest.external) << "}\n";
}

}  // namespace ebb::detail

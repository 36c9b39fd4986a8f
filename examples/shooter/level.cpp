#include "level.hpp"

#include "geometry.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace shooter {
namespace {

/// Reads the values of one file, and keeps the first problem.
class Reader {
public:
    explicit Reader(const ebb::LoadContext& context) : context_(context) {}

    void complain(std::string_view what) {
        if (!problem_) problem_.emplace(ebb::ErrorCode::corrupt, what);
    }

    /// An attribute of the node, or else one of its custom properties.
    std::string_view text(pugi::xml_node node, const char* name) {
        pugi::xml_attribute value = node.attribute(name);
        if (!value) value = node.child("properties").find_child_by_attribute("name", name).attribute("value");
        if (*value.value() == '\0') complain(fmt::format("<{}> lacks \"{}\"", node.name(), name));
        return value.value();
    }

    template <class T>
    T number(pugi::xml_node node, const char* name, T least, T most) {
        const std::string_view digits = text(node, name);
        T value{};
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        if (error == std::errc() && end == digits.data() + digits.size() && value >= least && value <= most) {
            return value;
        }
        complain(fmt::format("{} is \"{}\", not a number from {} to {}", name, digits, least, most));
        return least;
    }

    /// Tiled's paths are relative to the file that has them.
    ebb::Name path(pugi::xml_node node, const char* name) {
        const ebb::Result<std::string> asset =
            ebb::normalize_asset_name(fmt::format("{}/../{}", context_.name().view(), text(node, name)));
        if (!asset) complain(asset.error().message());
        return asset.value_or("");
    }

    template <class T>
    ebb::Asset<T> dependency(pugi::xml_node node, const char* name) {
        ebb::Result<ebb::Asset<T>> asset = context_.dependency<T>(text(node, name));
        if (!asset) complain(asset.error().message());
        return std::move(asset).value_or({});
    }

    [[nodiscard]] const std::optional<ebb::Error>& problem() const { return problem_; }

private:
    const ebb::LoadContext& context_;
    std::optional<ebb::Error> problem_;
};

Tileset read_tileset(Reader& in, pugi::xml_node tileset) {
    return {.image = in.dependency<Sprite>(tileset.child("image"), "source"),
            .tile_size = in.number(tileset, "tilewidth", 8, 512),
            .columns = in.number(tileset, "columns", 1, 1024)};
}

Motion read_motion(Reader& in, pugi::xml_node object) {
    constexpr std::array<std::string_view, 4> names = {"weave", "dive", "hover", "boss"};
    const std::string_view name = in.text(object, "motion");
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return static_cast<Motion>(found - names.begin());
    in.complain(fmt::format("motion is \"{}\", not weave, dive, hover or boss", name));
    return {};
}

EnemyKind read_enemy(Reader& in, pugi::xml_node root) {
    const pugi::xml_node object = root.child("object");
    return {.sprite = in.path(object, "sprite"),
            .gun = in.path(object, "gun"),
            .shot = in.path(object, "shot"),
            .motion = read_motion(in, object),
            .health = in.number(object, "health", 1, 100'000),
            .guns = in.number(object, "guns", 0, 8),
            .volley = in.number(object, "volley", 1, 100),
            .spread = in.number(object, "spread", 0.0F, 360.0F) * pi / 180,
            .reload = in.number(object, "reload", 0.05F, 60.0F),
            .shot_speed = in.number(object, "shot_speed", 20.0F, 2000.0F),
            .spin = in.number(object, "spin", -720.0F, 720.0F) * pi / 180};
}

std::vector<int> read_tiles(Reader& in, pugi::xml_node layer, int count) {
    std::vector<int> tiles;
    const std::string_view csv = layer.child_value("data");
    constexpr std::string_view separators = ", \t\r\n";
    for (std::size_t at = csv.find_first_not_of(separators); at < csv.size();) {
        std::uint32_t tile = 0;
        const auto [end, error] = std::from_chars(csv.data() + at, csv.data() + csv.size(), tile);
        if (error != std::errc()) break;
        // The top bits flip a tile, which this game does not draw.
        tiles.push_back(static_cast<int>(tile & 0xFFFFU));
        at = csv.find_first_not_of(separators, end - csv.data());
    }
    if (std::ssize(tiles) != count) {
        in.complain(fmt::format("layer \"{}\" does not hold {} tiles as CSV", layer.attribute("name").value(), count));
    }
    return tiles;
}

Level read_level(Reader& in, pugi::xml_node map) {
    Level level{.title = std::string(in.text(map, "title")),
                .next = in.path(map, "next"),
                .tileset = in.dependency<Tileset>(map.child("tileset"), "source"),
                .columns = in.number(map, "width", 1, 1000),
                .rows = in.number(map, "height", 1, 10'000)};
    level.height = level.rows * in.number(map, "tileheight", 8, 512);
    if (level.height <= screen_height) in.complain(fmt::format("the map must be over {} pixels high", screen_height));
    for (const pugi::xml_node layer : map.children("layer")) {
        level.layers.push_back(read_tiles(in, layer, level.columns * level.rows));
    }
    for (const pugi::xml_node object : map.child("objectgroup").children("object")) {
        level.waves.push_back({.kind = in.dependency<EnemyKind>(object, "template"),
                               .x = in.number(object, "x", 0.0F, float{screen_width}),
                               .y = in.number(object, "y", 0.0F, static_cast<float>(level.height - screen_height)),
                               .count = in.number(object, "count", 1, 100)});
    }
    return level;
}

/// Parses XML on a worker, and reads it on the host's thread, where its dependencies are at hand.
template <class T>
struct XmlLoader {
    using Document = std::unique_ptr<pugi::xml_document>;

    static ebb::Result<Document> decode(const ebb::AssetFile& file) {
        auto document = std::make_unique<pugi::xml_document>();
        const pugi::xml_parse_result parsed = document->load_buffer(file.bytes.data(), file.bytes.size());
        if (!parsed) return ebb::Error(ebb::ErrorCode::corrupt, parsed.description());
        return document;
    }

    [[nodiscard]] ebb::Result<T> finish(Document document, const ebb::LoadContext& context) const {
        Reader in(context);
        T value = read(in, document->document_element());
        if (in.problem()) return *in.problem();
        return value;
    }

    T (*read)(Reader&, pugi::xml_node);
};

}  // namespace

ebb::Result<> add_tiled_loaders(ebb::ResourceManager& resources) {
    if (ebb::Result<> added = resources.add_loader({".tsx"}, XmlLoader<Tileset>{read_tileset}); !added) return added;
    if (ebb::Result<> added = resources.add_loader({".tx"}, XmlLoader<EnemyKind>{read_enemy}); !added) return added;
    return resources.add_loader({".tmx"}, XmlLoader<Level>{read_level});
}

}  // namespace shooter

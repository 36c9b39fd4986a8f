#include "content/limits.hpp"
#include "content/scan/builtin.hpp"
#include "content/scan/text_stream.hpp"

namespace ebb::detail {
namespace {

/// What an object or array is, going by the keys that lead to it.
enum class Place : std::uint8_t { root, tilesets, tileset, tiles, tile, layers, layer, objects, object, elsewhere };

Place place_within(Place parent, std::string_view key) {
    if (parent == Place::tilesets || (parent == Place::root && key == "tileset")) return Place::tileset;
    if (parent == Place::tiles) return Place::tile;
    if (parent == Place::layers || (parent == Place::tile && key == "objectgroup")) return Place::layer;
    if (parent == Place::objects) return Place::object;
    if (parent == Place::root && key == "tilesets") return Place::tilesets;
    if ((parent == Place::root || parent == Place::tileset) && key == "tiles") return Place::tiles;
    if ((parent == Place::root || parent == Place::layer) && key == "layers") return Place::layers;
    if (parent == Place::layer && key == "objects") return Place::objects;
    return Place::elsewhere;
}

/// Tiled sorts its keys, so what an object is, its `type`, comes after the paths in it.
class TiledVisitor final : public JsonVisitor {
public:
    explicit TiledVisitor(bool may_be_foreign) : may_be_foreign_(may_be_foreign) {}

    void enter(std::string_view key, JsonContainer container) override {
        if (open_.empty() && container == JsonContainer::array && may_be_foreign_) stop();
        open_.push_back({open_.empty() ? Place::root : place_within(open_.back().place, key)});
    }

    void leave() override {
        if (open_.back().shows_image) add(references_, open_.back().image);
        open_.pop_back();
    }

    void scalar(std::string_view key, const JsonScalar& value) override {
        const auto* const text = std::get_if<std::string_view>(&value);
        if (text == nullptr || open_.empty()) return;
        Frame& frame = open_.back();
        const bool tileset_path = key == "source" || key == "image";
        if (frame.place == Place::root) {
            if (tileset_path) add(own_paths_, *text);
            if (key == "tiledversion") has_tiled_version_ = true;
            if (key == "type") type_ = *text;
            if (key == "type" && may_be_foreign_ && !has_tiled_type()) stop();
        } else if (frame.place == Place::layer) {
            if (key == "image") frame.image = *text;
            if (key == "type") frame.shows_image = *text == "imagelayer";
        } else if ((frame.place == Place::tileset && tileset_path) || (frame.place == Place::tile && key == "image") ||
                   (frame.place == Place::object && key == "template")) {
            add(references_, *text);
        }
    }

    [[nodiscard]] bool has_tiled_type() const { return type_ == "map" || type_ == "tileset" || type_ == "template"; }
    [[nodiscard]] bool has_tiled_version() const { return has_tiled_version_; }

    References take_references() {
        if (type_ != "map" && type_ != "template") {
            references_.insert(references_.begin(), own_paths_.begin(), own_paths_.end());
        }
        return std::move(references_);
    }

private:
    struct Frame {
        Place place;
        bool shows_image = true;
        std::string image = {};
    };

    static void add(References& references, std::string_view path) {
        if (!path.empty() && references.size() <= limits::references) references.emplace_back(path);
    }

    bool may_be_foreign_;
    bool has_tiled_version_ = false;
    std::string type_;
    std::vector<Frame> open_;
    References references_;
    /// The root's own `source` and `image`, which count if it is a tileset.
    References own_paths_;
};

}  // namespace

Result<References> scan_tiled_json(ScanFile& file) {
    TiledVisitor visitor(false);
    if (const Result<> walked = walk_json(file, 0, file.size(), visitor); !walked) return walked.error();
    return visitor.take_references();
}

Result<References> scan_any_json(ScanFile& file) {
    TiledVisitor visitor(true);
    const Result<> walked = walk_json(file, 0, file.size(), visitor);
    if (!walked &&
        (visitor.has_tiled_type() || visitor.has_tiled_version() || walked.error().code() == ErrorCode::io)) {
        return walked.error();
    }
    return visitor.has_tiled_type() ? visitor.take_references() : References();
}

}  // namespace ebb::detail

#pragma once

#include <ebb/loader.hpp>

struct SDL_Renderer;
struct SDL_Texture;

namespace shooter {

struct Sprite {
    int width = 0;
    int height = 0;
    /// Null when nothing is drawn.
    SDL_Texture* texture = nullptr;
};

/// Decodes a PNG on a worker, and makes its texture on the host's thread.
struct SpriteLoader {
    struct Image {
        int width = 0;
        int height = 0;
        std::shared_ptr<unsigned char> rgba;
    };

    [[nodiscard]] static ebb::Result<Image> decode(const ebb::AssetFile& file);
    [[nodiscard]] ebb::Result<Sprite> finish(const Image& image, const ebb::LoadContext& context) const;
    static void unload(Sprite& sprite);
    [[nodiscard]] static std::size_t size_of(const Sprite& sprite);

    /// May be null.
    SDL_Renderer* renderer = nullptr;
};

}  // namespace shooter

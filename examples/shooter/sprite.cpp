#include "sprite.hpp"

#include <SDL.h>
#include <stb_image.h>

namespace shooter {

ebb::Result<SpriteLoader::Image> SpriteLoader::decode(const ebb::AssetFile& file) {
    if (file.bytes.size() > SDL_MAX_SINT32) return ebb::Error(ebb::ErrorCode::limit_exceeded, "the file is too large");
    Image image;
    image.rgba.reset(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.bytes.data()), static_cast<int>(file.bytes.size()),
                              &image.width, &image.height, nullptr, STBI_rgb_alpha),
        stbi_image_free);
    if (!image.rgba) return ebb::Error(ebb::ErrorCode::corrupt, "it is not a readable PNG image");
    return image;
}

ebb::Result<Sprite> SpriteLoader::finish(const Image& image, const ebb::LoadContext& /*context*/) const {
    if (renderer == nullptr) return Sprite{image.width, image.height};
    SDL_Texture* const texture =
        SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, image.width, image.height);
    if (texture == nullptr) return ebb::Error(ebb::ErrorCode::failed, SDL_GetError());
    SDL_UpdateTexture(texture, nullptr, image.rgba.get(), image.width * 4);
    SDL_SetTextureBlendMode(texture, SDL_BLENDMODE_BLEND);
    SDL_SetTextureScaleMode(texture, SDL_ScaleModeLinear);
    return Sprite{image.width, image.height, texture};
}

void SpriteLoader::unload(Sprite& sprite) {
    if (sprite.texture != nullptr) SDL_DestroyTexture(sprite.texture);
}

std::size_t SpriteLoader::size_of(const Sprite& sprite) { return std::size_t{4} * sprite.width * sprite.height; }

}  // namespace shooter

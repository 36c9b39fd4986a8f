#include "content/limits.hpp"
#include "content/scan/builtin.hpp"
#include "content/scan/member_strings.hpp"
#include "content/scan/text_stream.hpp"

#include <ebb/detail/text.hpp>

#include <charconv>

namespace ebb::detail {
namespace {

/// The file's header of 12 bytes, and the 8 of its first chunk.
constexpr std::size_t glb_header_size = 20;

std::uint32_t little_endian_at(std::string_view bytes, std::size_t at) {
    std::uint32_t value = 0;
    for (std::size_t i = 4; i-- > 0;) value = value << 8 | static_cast<unsigned char>(bytes[at + i]);
    return value;
}

Result<std::uint64_t> glb_json_size(std::string_view header, std::uint64_t file_size) {
    if (header.size() < glb_header_size) return Error(ErrorCode::corrupt, "the GLB header is cut short");
    const std::uint32_t version = little_endian_at(header, 4);
    if (version != 1 && version != 2) {
        return Error(ErrorCode::unsupported_version, fmt::format("GLB version {} is neither 1 nor 2", version));
    }
    // Version 1 has the same layout up to here, but marks JSON with a zero.
    if (version == 2 ? header.substr(16, 4) != "JSON" : little_endian_at(header, 16) != 0) {
        return Error(ErrorCode::corrupt, "the first GLB chunk is not JSON");
    }
    const std::uint64_t size = little_endian_at(header, 12);
    if (glb_header_size + size > file_size) {
        return Error(ErrorCode::corrupt,
                     fmt::format("the GLB is cut short: its JSON chunk has {} bytes, the file {}", size, file_size));
    }
    return size;
}

/// A `%` without two hexadecimal digits stands for itself.
std::string percent_decode(std::string_view uri) {
    std::string path;
    for (std::size_t i = 0; i < uri.size(); ++i) {
        const char* const digits = uri.data() + i + 1;
        unsigned char byte = 0;
        if (uri[i] == '%' && i + 2 < uri.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
            path += static_cast<char>(byte);
            i += 2;
        } else {
            path += uri[i];
        }
    }
    return path;
}

}  // namespace

Result<References> scan_gltf(ScanFile& file) {
    const Result<std::string> header = file.read(0, glb_header_size);
    if (!header) return header.error();
    const bool binary = header->starts_with("glTF");
    const Result<std::uint64_t> size = binary ? glb_json_size(*header, file.size()) : file.size();
    if (!size) return size.error();

    References references;
    MemberStrings visitor([&](std::string_view list, std::string_view member, std::string_view uri) {
        if (member != "uri" || (list != "buffers" && list != "images")) return;
        if (fold_case(uri.substr(0, 5)) == "data:" || references.size() > limits::references) return;
        references.push_back(percent_decode(uri));
    });
    if (const Result<> walked = walk_json(file, binary ? glb_header_size : 0, *size, visitor); !walked) {
        return walked.error();
    }
    return references;
}

}  // namespace ebb::detail

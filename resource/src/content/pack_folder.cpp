#include "content/pack_folder.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"

#include <ebb/detail/encoding.hpp>
#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

constexpr std::size_t digest_digits = 16;
constexpr std::string_view zip_extension = ".zip";

bool is_file_name_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-'; }

/// Fails as `parse_manifest` does, with `not_found` if there is no file that could be a manifest, and with an error
/// that may pass if it cannot be read.
Result<Manifest> read_manifest(const fs::path& path) {
    const Result<FileStamp> stamp = stamp_of(path);
    if (!stamp) return stamp.error();
    if (stamp->kind != FileStamp::Kind::file) return Error::literal(ErrorCode::not_found, "there is no such file");
    InputFile file;
    Result<> status = file.open(path);
    if (!status) return status.error();
    if (file.size() > limits::document_size) {
        return Error(ErrorCode::not_found, too_large(file.size(), limits::document_size).message());
    }
    TextDecoder decoder;
    std::string bytes;
    std::string text;
    std::uint64_t offset = 0;
    Result<Manifest> manifest = parse_manifest([&]() -> std::string_view {
        for (text.clear(); text.empty() && status && offset < file.size();) {
            bytes.resize(static_cast<std::size_t>(std::min<std::uint64_t>(65'536, file.size() - offset)));
            status = file.read(offset, bytes);
            offset += bytes.size();
            if (status) decoder.decode(bytes, offset == file.size(), text);
        }
        return text;
    });
    if (!status) return status.error();
    if (file.was_rewritten()) return changed_while_read();
    return manifest;
}

/// Whether the folder has something that the packer makes, and else only hidden files and a manifest.
Result<bool> holds_only_a_pack(const fs::path& folder) {
    bool found = false;
    bool foreign = false;
    const Result<> listed = for_each_entry(folder, [&](std::string_view name, bool /*is_plain_file*/) {
        if (is_bundle_file_name(name) || name == staging_folder) {
            found = true;
        } else if (name != manifest_file && !name.starts_with('.')) {
            foreign = true;
        }
    });
    if (!listed) return listed.error();
    return found && !foreign;
}

}  // namespace

std::string bundle_file_name(std::string_view bundle, std::uint64_t digest) {
    constexpr std::size_t longest_stem = 48;
    std::string stem = fold_case(bundle.substr(0, longest_stem));
    std::ranges::replace(stem, ' ', '_');
    std::erase_if(stem, [](char c) { return !is_file_name_letter(c); });
    stem.erase(0, stem.find_first_not_of('-'));
    return fmt::format("{}-{:016x}{}", stem.empty() ? "bundle" : stem, digest, zip_extension);
}

bool is_bundle_file_name(std::string_view file) {
    if (!file.ends_with(zip_extension)) return false;
    file.remove_suffix(zip_extension.size());
    const std::size_t dash = file.find_last_not_of("0123456789abcdef");
    return dash != std::string_view::npos && file[dash] == '-' && file.size() - dash == digest_digits + 1 &&
           std::ranges::all_of(file, is_file_name_letter);
}

std::optional<Result<Manifest>> read_pack(const fs::path& folder) {
    const fs::path path = folder / manifest_file;
    Result<Manifest> manifest = read_manifest(path);
    if (manifest) return manifest;
    const Error& error = manifest.error();
    if (error.code() == ErrorCode::wrong_type) return std::nullopt;
    if (error.code() != ErrorCode::not_found) return error.within(shown(path));
    const Result<bool> only_a_pack = holds_only_a_pack(folder);
    if (!only_a_pack) return only_a_pack.error();
    if (!*only_a_pack) return std::nullopt;
    return Error(ErrorCode::corrupt,
                 fmt::format("{}: {}; the pack is damaged or unfinished", shown(path), error.message()));
}

Result<bool> is_pack(const fs::path& folder) {
    for (const std::string_view sign : {manifest_file, staging_folder}) {
        const Result<FileStamp> stamp = stamp_of(folder / sign);
        if (!stamp) return stamp.error().within(shown(folder));
        if (stamp->kind == FileStamp::Kind::absent) continue;
        const std::optional<Result<Manifest>> pack = read_pack(folder);
        if (pack && !*pack && may_pass(pack->error())) return pack->error();
        return pack.has_value();
    }
    return false;
}

}  // namespace ebb::detail

#pragma once

#include <ebb/pack.hpp>

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

namespace ebb::test {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using Files = std::map<std::string, std::string>;
using testing::HasSubstr;

inline std::string read_text(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

inline Files files_in(const fs::path& folder) {
    Files files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) files[entry.path().lexically_relative(folder).string()] = read_text(entry.path());
    }
    return files;
}

/// A temporary folder with some files.
class Folder {
public:
    Folder(std::initializer_list<Files::value_type> files = {}) {
        std::string name = (fs::temp_directory_path() / "ebb-test-XXXXXX").string();
        if (mkdtemp(name.data()) == nullptr) std::abort();
        path_ = name;
        for (const auto& [file, text] : files) write(file, text);
    }
    Folder(const Folder&) = delete;
    ~Folder() { fs::remove_all(path_); }

    void write(const std::string& name, std::string_view text) const {
        fs::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / name, std::ios::binary) << text;
    }
    [[nodiscard]] const fs::path& path() const { return path_; }
    fs::path operator/(const std::string& name) const { return path_ / name; }
    [[nodiscard]] std::unique_ptr<Mount> open(const ContentOptions& options = {}) const {
        return open_content(path_, options).value();
    }

private:
    fs::path path_;
};

/// "code: message", or "ok".
template <class T>
std::string outcome(const Result<T>& result) {
    if (result) return "ok";
    return std::string(to_string(result.error().code())) + ": " + std::string(result.error().message());
}

/// The asset's bytes, or the outcome of the step that failed.
inline std::string read_asset(Mount& mount, std::string_view name) {
    const Result<AssetInfo> info = mount.find(name);
    if (!info) return outcome(info);
    const Result<Bytes> bytes = mount.open_bundle(info->bundle).value()->read(*info);
    return bytes ? std::string(as_text(*bytes)) : outcome(bytes);
}

/// A Tiled tileset that refers to the paths.
inline std::string referring_to(const Names& paths) {
    std::string text = "<tileset>";
    for (const std::string& path : paths) text += "<tile><image source='" + path + "'/></tile>";
    return text + "</tileset>";
}

/// Bytes that deflate cannot shrink.
inline std::string noise(std::size_t size, std::uint64_t state = 1) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>((state = state * 6364136223846793005U + 1) >> 56);
    return bytes;
}

}  // namespace ebb::test

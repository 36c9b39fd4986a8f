#include "content/loose_content.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"
#include "text/encoding.hpp"

#include <ebb/detail/text.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

/// The name that a path in the asset `from` stands for.
Result<std::string> join(std::string_view from, std::string_view written) {
    const auto refuse = [&](std::string_view why) {
        return Error(ErrorCode::corrupt, fmt::format("\"{}\" {}", printable(written), why));
    };
    std::string path = repair_utf8(written);
    std::ranges::replace(path, '\\', '/');
    const std::size_t slash = path.find('/');
    if (slash == 0 || (slash != std::string::npos && path[slash - 1] == ':' && slash > 1 && path[slash + 1] == '/') ||
        (slash == 2 && path[1] == ':')) {
        return refuse("is an absolute path, which leaves the content folder");
    }
    path.insert(0, from.substr(0, from.rfind('/') + 1));
    Result<std::string> name = normalize_asset_name(path);
    if (!name) return refuse(normalize_asset_name(path + "/_") ? "names no file" : "leaves the content folder");
    const std::string_view fault = name_fault(*name);
    if (!fault.empty()) return refuse(fmt::format("cannot be an asset: {}", fault));
    return name;
}

void sort_unique(std::vector<std::string>& names) {
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
}

class LooseFile final : public ScanFile {
public:
    LooseFile(FolderTree& tree, std::string_view name) : tree_(tree), name_(name) {}

    Result<> open() { return file_.open(tree_.path_of(name_)); }
    [[nodiscard]] bool used_folder() const { return used_folder_; }

    [[nodiscard]] std::string_view name() const override { return name_; }
    [[nodiscard]] std::uint64_t size() const override { return file_.size(); }

    Result<std::string> read(std::uint64_t offset, std::size_t count) override {
        offset = std::min(offset, size());
        std::string bytes(static_cast<std::size_t>(std::min<std::uint64_t>(count, size() - offset)), '\0');
        if (const Result<> done = file_.read(offset, bytes); !done) return done.error();
        return bytes;
    }

    bool has_file(std::string_view path) override {
        used_folder_ = true;
        const Result<std::string> name = join(name_, path);
        if (!name) return false;
        const Result<std::string> found = tree_.locate(*name);
        return found || found.error().code() == ErrorCode::ambiguous;
    }

    std::vector<std::string> files_beside() override {
        used_folder_ = true;
        return tree_.files_beside(name_);
    }

private:
    FolderTree& tree_;
    std::string_view name_;
    InputFile file_;
    bool used_folder_ = false;
};

}  // namespace

Result<fs::path> find_folder(const fs::path& folder) {
    std::error_code error;
    fs::path root = fs::canonical(folder, error);
    if (!error && fs::is_directory(root, error)) return root;
    const bool absent = error == std::errc::no_such_file_or_directory;
    return Error(absent ? ErrorCode::not_found : ErrorCode::invalid_argument,
                 fmt::format("{}: {}", shown(folder),
                             absent  ? "there is no such folder"
                             : error ? error.message()
                                     : "it is not a folder"));
}

bool LooseContent::is_scanned(std::string_view name) const {
    return options_.scanners.find(name) != nullptr && !matches_any(config_.unscanned, name);
}

LooseContent::Scan LooseContent::scan(const std::string& name) {
    if (!is_scanned(name)) return {};
    LooseFile file(tree_, name);
    if (const Result<> opened = file.open(); !opened) return {opened.error()};
    if (file.size() > limits::asset_size) return {};  // `describe` refuses it
    Result<References> references = (*options_.scanners.find(name))(file);
    if (references && references->size() > limits::references) {
        return {limits::too_many("references", limits::references)};
    }
    if (references) sort_unique(*references);
    return {std::move(references), file.used_folder()};
}

void LooseContent::add_dependency(Description& description, std::string_view origin,
                                  const Result<std::string>& target) {
    const auto about = [&](ErrorCode code, std::string_view what) {
        return Error(code, fmt::format("{}: reference {}", origin, what));
    };
    std::vector<std::string>& dependencies = description.info.dependencies;
    const Result<std::string> found = target ? tree_.locate(*target) : target;
    if (found) {
        dependencies.push_back(*found);
        if (*found == *target) return;
        description.warnings.push_back(about(
            ErrorCode::not_found,
            fmt::format("\"{}\" differs in letter case from the file \"{}\"", printable(*target), printable(*found))));
        return;
    }
    const Error problem = about(found.error().code(), found.error().message());
    if (problem.code() != ErrorCode::ambiguous && target && matches_any(config_.external, *target)) {
        dependencies.push_back(*target);
        description.external.push_back(*target);
    } else if (problem.code() != ErrorCode::ambiguous && options_.allow_missing) {
        description.warnings.push_back(problem);
    } else if (problem.code() == ErrorCode::not_found) {
        dependencies.push_back(*target);
        description.dangling.push_back(problem);
    } else {
        description.errors.push_back(problem);
    }
}

LooseContent::Description LooseContent::describe(const std::string& name, std::uint64_t size, const Scan& scan) {
    Description description{.info = {.name = name, .bundle = config_.bundle_of(name), .size = size}};
    if (size > limits::asset_size) {
        description.errors.push_back(limits::too_large(size, limits::asset_size).within(printable(name)));
    } else if (!scan.references) {
        // These two codes have a meaning for the callers of `find` and `pack` that a scanner cannot intend.
        const Error& error = scan.references.error();
        const bool reserved = error.code() == ErrorCode::not_found || error.code() == ErrorCode::invalid_argument;
        description.errors.push_back(
            Error(reserved ? ErrorCode::corrupt : error.code(), error.message()).within(printable(name)));
    } else if (!scan.references->empty()) {
        const std::string origin = printable(name);
        for (const std::string& path : *scan.references) {
            if (!path.empty()) add_dependency(description, origin, join(name, path));
        }
    }
    for (auto [entry, end] = config_.declarations.equal_range(fold_case(name)); entry != end; ++entry) {
        const ContentConfig::Declaration& declaration = entry->second;
        if (tree_.locate(declaration.asset).value_or({}) != name) continue;
        const std::string origin = fmt::format("{}:{}: {}", config_file, declaration.line, printable(name));
        for (const std::string& path : declaration.dependencies) add_dependency(description, origin, join("", path));
    }
    sort_unique(description.info.dependencies);
    return description;
}

}  // namespace ebb::detail

#include "content/loose_content.hpp"

#include "content/limits.hpp"
#include "content/messages.hpp"

#include <ebb/detail/encoding.hpp>
#include <ebb/detail/files.hpp>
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
    [[nodiscard]] bool was_rewritten() const { return file_.was_rewritten(); }

    /// Whatever the scanner made of a failure of the system, that failure is the result.
    LooseContent::Scan conclude(Result<References> references) && {
        scan_.references = failure_ ? Result<References>(*failure_) : std::move(references);
        return std::move(scan_);
    }

    [[nodiscard]] std::string_view name() const override { return name_; }
    [[nodiscard]] std::uint64_t size() const override { return file_.size(); }

    Result<std::string> read(std::uint64_t offset, std::size_t count) override {
        offset = std::min(offset, size());
        std::string bytes(static_cast<std::size_t>(std::min<std::uint64_t>(count, size() - offset)), '\0');
        if (const Result<> done = file_.read(offset, bytes); !done) return failure_.emplace(done.error());
        return bytes;
    }

    bool has_file(std::string_view path) override {
        scan_.used_folder = true;
        const Result<std::string> name = join(name_, path);
        if (!name) return false;
        const Result<FolderTree::File> found = tree_.locate(*name);
        if (found || found.error().code() == ErrorCode::ambiguous) return true;
        if (may_pass(found.error())) failure_ = found.error();
        scan_.influences.emplace(*name, FileStamp());
        return false;
    }

    std::vector<std::string> files_beside() override {
        scan_.used_folder = true;
        const std::string_view folder = name_.substr(0, name_.rfind('/') + 1);
        scan_.influences.emplace(folder, stamp_of(tree_.path_of(folder)).value_or({}));
        Result<std::vector<std::string>> names = tree_.files_beside(name_);
        if (!names) failure_ = names.error();
        return std::move(names).value_or({});
    }

private:
    FolderTree& tree_;
    std::string_view name_;
    InputFile file_;
    LooseContent::Scan scan_;
    std::optional<Error> failure_;
};

}  // namespace

Result<fs::path> find_folder(const fs::path& folder) {
    std::error_code error;
    fs::path root = fs::canonical(folder, error);
    if (!error && fs::is_directory(root, error)) return root;
    if (error && !proves_absence(error)) return io_error("open it", error).within(shown(folder));
    if (error == std::errc::no_such_file_or_directory) {
        return Error(ErrorCode::not_found, "there is no such folder").within(shown(folder));
    }
    return Error(ErrorCode::invalid_argument, error ? error.message() : "it is not a folder").within(shown(folder));
}

bool LooseContent::is_scanned(std::string_view name) const {
    return options_.scanners.find(name) != nullptr && !config_.unscanned.matches(name);
}

LooseContent::Scan LooseContent::scan(const std::string& name) {
    if (!is_scanned(name)) return {};
    for (int tries_left = 3; tries_left > 0; --tries_left) {
        LooseFile file(tree_, name);
        if (const Result<> opened = file.open(); !opened) return {opened.error()};
        if (file.size() > limits::asset_size) return {};  // `describe` refuses it
        Result<References> references = (*options_.scanners.find(name))(file);
        if (file.was_rewritten()) continue;
        if (references && references->size() > limits::references) {
            return {limits::too_many("references", limits::references)};
        }
        if (references) sort_unique(*references);
        return std::move(file).conclude(std::move(references));
    }
    return {changed_while_read()};
}

void LooseContent::add_dependency(Description& description, std::string_view origin,
                                  const Result<std::string>& target) {
    const auto about = [&](ErrorCode code, std::string_view what) {
        return Error(code, fmt::format("{}: reference {}", origin, what));
    };
    std::vector<std::string>& dependencies = description.info.dependencies;
    const Result<FolderTree::File> found = target ? tree_.locate(*target) : target.error();
    if (found) {
        dependencies.push_back(found->name);
        if (found->name == *target) return;
        description.warnings.push_back(
            about(ErrorCode::not_found, fmt::format("\"{}\" differs in letter case from the file \"{}\"",
                                                    printable(*target), printable(found->name))));
        return;
    }
    const Error problem = about(found.error().code(), found.error().message());
    const bool missing = problem.code() == ErrorCode::not_found;
    if (missing && config_.external.matches(*target)) {
        dependencies.push_back(*target);
        description.external.push_back(*target);
    } else if ((missing || !target) && options_.allow_missing) {
        description.warnings.push_back(problem);
        if (missing) description.dropped.push_back(*target);
    } else if (missing) {
        dependencies.push_back(*target);
        description.dangling.push_back(problem);
    } else {
        description.errors.push_back(problem);
    }
}

LooseContent::Description LooseContent::describe(const std::string& name, std::uint64_t size, const Scan& scan) {
    Description description{.info = {.name = name, .bundle = config_.bundle_of(name), .size = size}};
    if (size > limits::asset_size) {
        description.errors.push_back(too_large(size, limits::asset_size).within(printable(name)));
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
        if (declaration.asset != name) {
            const Result<FolderTree::File> meant = tree_.locate(declaration.asset);
            if (!meant && may_pass(meant.error())) description.errors.push_back(meant.error());
            if (!meant || meant->name != name) continue;
        }
        const std::string origin = fmt::format("{}:{}: {}", config_file, declaration.line, printable(name));
        for (const std::string& path : declaration.dependencies) add_dependency(description, origin, join("", path));
    }
    sort_unique(description.info.dependencies);
    return description;
}

}  // namespace ebb::detail

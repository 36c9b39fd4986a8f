#pragma once

#include <ebb/loader.hpp>

#include <deque>
#include <map>
#include <string>
#include <unordered_map>

namespace ebb::detail {

/// A mount in its place in the stack. It never changes, so workers may walk the stack.
struct Mounted {
    std::unique_ptr<Mount> mount;
    Name label;
    /// 1 for the first mount.
    std::uint32_t level = 0;
    bool on_workers = false;
    const Mounted* below = nullptr;
};

/// A file, and the level of the mount where it was last met; 0 if in none.
struct Sighting {
    Name file;
    std::uint32_t level = 0;
    /// It was asked for by that mount's label, so no other can supply it.
    bool labelled = false;
    /// That mount did not have it.
    bool missing = false;
};

/// The search for one name down the stack of mounts, which can pause between two of them.
struct Lookup {
    /// Asks mounts for as long as their `on_workers` is as given.
    void ask(bool on_workers);
    void complete();
    /// Why it failed, starting with the name as it was asked for.
    [[nodiscard]] Error error(std::string_view spelling) const;
    [[nodiscard]] Sighting sighting(Name file) const noexcept;

    /// Normalized.
    std::string name;
    /// Null once it is complete.
    const Mounted* next = nullptr;
    /// The mount that a label named.
    const Mounted* only = nullptr;
    /// How many mounts there were at its start.
    std::uint32_t levels = 0;
    /// A mount above `only` has the name too.
    bool hidden = false;
    /// The mount that has the file, even if it could not describe it.
    const Mounted* home = nullptr;
    std::optional<Result<AssetInfo>> found;
};

/// The stack of mounts, and the loaders.
class Catalog {
public:
    Catalog();

    Result<> check_mount(const Mount* mount, Name label) const;
    void add_mount(std::unique_ptr<Mount> mount, Name label, bool on_workers);
    Result<> add_loader(const std::vector<std::string>& extensions, const std::shared_ptr<AnyLoader>& loader);

    /// Null if there is none.
    [[nodiscard]] const Mounted* labelled(Name label) const noexcept;
    /// Fails if the name is not valid, or the label is not known.
    [[nodiscard]] Result<Lookup> begin_lookup(std::string_view name, Name label) const;
    /// The level of the highest mount above `level` that has the name; 0 if none has.
    [[nodiscard]] Result<std::uint32_t> find_above(std::uint32_t level, std::string_view name) const;

    [[nodiscard]] std::uint32_t levels() const noexcept { return static_cast<std::uint32_t>(mounts_.size()); }
    [[nodiscard]] const Mounted& at(std::uint32_t level) const noexcept { return mounts_[level - 1]; }
    [[nodiscard]] std::vector<std::string> list() const;
    [[nodiscard]] const std::shared_ptr<AnyLoader>& loader_for(std::string_view name) const;

private:
    std::deque<Mounted> mounts_;
    std::unordered_map<Name, const Mounted*> labels_;
    /// By ending, in lower case.
    std::map<std::string, std::shared_ptr<AnyLoader>, std::less<>> loaders_;
    std::size_t longest_ending_ = 0;
    std::shared_ptr<AnyLoader> bytes_loader_;
};

/// An asset's identity if its name alone stands for another mount's.
Name labelled_key(std::string_view name, const Mounted& mount);

/// Whether trying again may help, though no file has changed.
inline bool is_passing(ErrorCode code) noexcept { return code == ErrorCode::io || code == ErrorCode::out_of_memory; }

/// The error, with the name before its message unless it is there already.
Error about(std::string_view name, const Error& cause);

/// Fails unless `wanted` is void or is `actual`.
Result<> check_asset_type(Name name, TypeId actual, TypeId wanted);

inline Error closed_error() noexcept { return Error::literal(ErrorCode::closed, "the host shut down during the load"); }
inline Error memory_error() noexcept {
    return Error::literal(ErrorCode::out_of_memory, "there is no memory to load it");
}

}  // namespace ebb::detail

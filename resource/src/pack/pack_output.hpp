#pragma once

#include "content/manifest.hpp"

#include <ebb/detail/files.hpp>

#include <deque>
#include <set>

namespace ebb::detail {

/// Fails unless the folder is absent, empty or a pack.
Result<> check_output(const fs::path& folder);

/// Replaces a pack so that its folder holds a whole one at every moment. A bundle's file name depends on its content,
/// so new bundles can stand beside the old ones until one rename puts the new manifest in force. Without `commit`,
/// the destructor takes back what `begin` made.
class PackOutput {
public:
    explicit PackOutput(fs::path folder);
    PackOutput(const PackOutput&) = delete;
    PackOutput& operator=(const PackOutput&) = delete;
    ~PackOutput();

    /// Creates and locks the folder, and clears what a killed packer left.
    Result<> begin();
    /// Where to write the manifest's bundle number `index`.
    [[nodiscard]] fs::path staged_bundle(std::size_t index) const;
    Result<> commit(const Manifest& manifest);

private:
    Result<> lock();
    Result<> recall_own_bundles();
    [[nodiscard]] Result<> save_journal() const;
    void remove_other_bundles(const Manifest& manifest);

    fs::path folder_;
    fs::path staging_;
    /// What to remove on failure, innermost first.
    std::deque<fs::path> created_;
    /// The files that this packer and earlier ones wrote. No other is ever removed, whatever its name looks like.
    std::set<std::string> own_bundles_;
    bool staging_is_ours_ = false;
    int lock_descriptor_ = -1;
};

}  // namespace ebb::detail

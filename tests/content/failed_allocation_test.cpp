#if __cpp_exceptions

#include "content/folder.hpp"

#include <ebb/host_snapshot.hpp>

#include "support/failing_new.hpp"

namespace ebb::test {
namespace {

/// Lets each allocation of `works` fail in turn. It must throw or hold, and hold when it is called again.
void survives_each_failure(const std::function<void()>& reset, const std::function<bool()>& works) {
    long position = 0;
    for (bool reached = true; reached;) {
        reset();
        bool held = true;
        try {
            countdown = ++position;
            held = works();
            reached = countdown.exchange(0) == 0;
        } catch (const std::bad_alloc&) {
            reached = true;
        }
        ASSERT_TRUE(held && works()) << "allocation " << position;
    }
    EXPECT_GT(position, 20);
}

TEST(FailedAllocation, LeavesAMountUsable) {
    const Folder loose{{"art/Set.tsx", referring_to({"rock.png"})}, {"art/rock.png", ""}};
    const Folder packed;
    pack(loose.path(), packed.path()).value();
    for (const Folder* const folder : {&loose, &packed}) {
        std::unique_ptr<Mount> mount;
        const auto works = [&] {
            if (!mount) mount = folder->open();
            const Result<AssetInfo> set = mount->find("ART/set.tsx");
            return set && set->dependencies.size() == 1 && mount->open_bundle("art").value()->read(*set) &&
                   mount->poll_changes(9).empty() && mount->list().size() == 2;
        };
        survives_each_failure([&] { mount.reset(); }, works);
    }
}

TEST(FailedAllocation, CutsNoSnapshotShort) {
    const std::string text = to_json({.loads = {{"a name that is too long for a small string", "queued"}}});
    survives_each_failure([] {}, [&] { return to_json(parse_snapshot(text, "s.json").value()) == text; });
}

}  // namespace
}  // namespace ebb::test

#endif

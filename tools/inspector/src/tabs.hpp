#pragma once

#include <ebb/detail/pool_seam.hpp>
#include <ebb/host.hpp>

#include "history.hpp"

namespace ebb::inspector {

/// The chosen pool and object, and why that object is alive.
class Selection {
public:
    void choose(const AnyPool& pool);
    /// Also chooses its pool.
    void choose(ObjectId object);

    [[nodiscard]] const AnyPool& pool() const noexcept { return pool_; }
    [[nodiscard]] ObjectId object() const noexcept { return object_; }

    /// The height that `draw_why` takes.
    [[nodiscard]] static float why_height();
    void draw_why(const ObjectPoolManager& pools);
    /// Makes the next `draw_why` ask again.
    void refresh() noexcept { asked_.reset(); }

private:
    AnyPool pool_;
    ObjectId object_;
    std::vector<std::string> chains_;
    /// On ImGui's clock, which runs while the game is paused.
    std::optional<double> asked_;
};

/// What a tab draws from.
struct View {
    Host& host;
    const ObjectPoolManager& pools;
    const History& history;
    Selection& selection;
    std::string_view filter;
    /// Whether the selection came from outside, and should be scrolled to.
    bool reveal;
};

void draw_pools(const View& view);
void draw_assets(const View& view);
void draw_loads(const View& view);
void draw_references(const View& view);

/// Null if it is gone.
inline ObjectBase* object_of(ObjectId id) { return detail::LayerPool::find(id); }

}  // namespace ebb::inspector

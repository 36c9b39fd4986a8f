#pragma once

namespace ebb::detail {

/// Runs an action when the scope ends, so that counts stay right when user code throws.
template <class Action>
class Finally {
public:
    explicit Finally(Action action) : action_(static_cast<Action&&>(action)) {}
    Finally(const Finally&) = delete;
    Finally& operator=(const Finally&) = delete;
    ~Finally() noexcept(false) {
        if (armed_) action_();
    }

    void dismiss() noexcept { armed_ = false; }

private:
    Action action_;
    bool armed_ = true;
};

}  // namespace ebb::detail

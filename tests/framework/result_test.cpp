#include <ebb/diagnostics.hpp>
#include <ebb/result.hpp>

#include <gtest/gtest.h>

#include <memory>
#include <string>

namespace {

TEST(Result, CopiedErrorOutlivesTheOriginal) {
    auto original = std::make_unique<ebb::Result<int>>(ebb::Error(ebb::ErrorCode::io, std::string("disk is full")));
    const ebb::Result<int> copy = *original;
    original.reset();
    EXPECT_EQ(copy.error().within("a.zip").message(), "a.zip: disk is full");
    EXPECT_EQ(copy.error().code(), ebb::ErrorCode::io);
    EXPECT_EQ(copy.value_or(7), 7);
}

TEST(Result, HoldsMoveOnlyValues) {
    ebb::Result<std::unique_ptr<int>> result = ebb::Error::literal(ebb::ErrorCode::failed, "not yet");
    result = std::make_unique<int>(3);
    EXPECT_EQ(*std::move(result).value(), 3);
}

TEST(ResultDeathTest, ValueOfAnErrorAbortsWithItsMessage) {
    const ebb::Result<> result = ebb::Error::literal(ebb::ErrorCode::not_found, "no such ship");
    EXPECT_DEATH(result.value(), "no such ship");
}

TEST(ResultDeathTest, TheMessageIsPrintedWhateverTheHandlerDoes) {
    const ebb::Result<> result = ebb::Error::literal(ebb::ErrorCode::not_found, "no such ship");
    const auto previous = ebb::set_diagnostics_handler([&](const ebb::Diagnostic&) { result.value(); });
    EXPECT_DEATH(result.value(), "no such ship");
    ebb::set_diagnostics_handler(previous);
}

}  // namespace

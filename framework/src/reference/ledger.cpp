#include <ebb/detail/reference_seam.hpp>
#include <ebb/diagnostics.hpp>

#include "host/short_message.hpp"
#include "reference/shelf.hpp"

namespace ebb::detail {

Ledger::Block Ledger::allocate(std::size_t size, std::size_t alignment) const {
    Allocator& allocator = current_allocator();
    std::byte* const memory = shelf_->allocate_block(allocator, size, alignment);
    if (memory == nullptr) {
        report(Severity::error, ErrorCode::out_of_memory,
               ShortMessage({"the allocator has no memory for a ", shelf_->name()}));
    }
    return {memory, &allocator, size, alignment};
}

Ledger::Block Ledger::allocate_surely(std::size_t size, std::size_t alignment) const {
    if (const Block block = allocate(size, alignment); block.memory != nullptr) return block;
    return {static_cast<std::byte*>(::operator new(size, std::align_val_t{alignment})), nullptr, size, alignment};
}

void Ledger::deallocate(const Block& block) const noexcept {
    if (block.memory == nullptr) return;
    poison(block.memory, block.size, false);
    if (block.source == nullptr) return ::operator delete(block.memory, std::align_val_t{block.alignment});
    shelf_->deallocate_block(*block.source, block.memory, block.size, block.alignment);
}

void Ledger::enter(IReference& object, const std::byte* home) const noexcept {
    ReferenceAccess::slab_offset(object) = static_cast<std::uint32_t>(reinterpret_cast<std::byte*>(&object) - home);
    shelf_->count_placed(true);
}

void Ledger::leave() const noexcept { shelf_->count_placed(false); }

}  // namespace ebb::detail

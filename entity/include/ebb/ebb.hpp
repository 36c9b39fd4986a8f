#pragma once

#include <ebb/advice.hpp>
#include <ebb/allocator.hpp>
#include <ebb/content.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/entity_manager.hpp>
#include <ebb/host_snapshot.hpp>
#include <ebb/keyed_pools.hpp>
#include <ebb/memory_mount.hpp>
#include <ebb/node_tree.hpp>
#include <ebb/pack.hpp>
#include <ebb/profile_file.hpp>

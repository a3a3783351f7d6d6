#pragma once

#include <vector>

#include "ndloom/nn/module.h"

// Walking a module's members.
namespace ndloom::nn {

/// Its own members, but for the absent ones.
Members present_members(const Module& module);
/// The tensors of a module and its descendants, under their dotted names.
Members tensors_within(const Module& module);

/// The members that hold one handle.
using Tied = std::vector<Member>;
std::vector<Tied> group_tied(Members tensors);

}  // namespace ndloom::nn

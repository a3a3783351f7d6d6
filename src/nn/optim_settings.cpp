#include "nn/optim_settings.h"

#include <utility>

namespace ndloom::optim {
namespace {

constexpr std::array<std::string_view, std::variant_size_v<Settings>> kAlgorithms = {
    "SGD",     "Adam",    "AdamW",    "Adamax", "NAdam", "RAdam",
    "RMSprop", "Adagrad", "Adadelta", "ASGD",   "Rprop"};

/// A name has one meaning in all algorithms that have it, except for `alpha`.
template <class Own>
std::vector<Field> own_fields(Own& own) {
  std::vector<Field> fields;
#define NDLOOM_FIELD(name, range) \
  if constexpr (requires { own.name; }) fields.push_back({#name, &own.name, range})
  NDLOOM_FIELD(lr, kNotNegative);
  NDLOOM_FIELD(momentum, kNotNegative);
  NDLOOM_FIELD(dampening, kFraction);
  NDLOOM_FIELD(betas, kBelowOne);
  NDLOOM_FIELD(alpha, (std::is_same_v<Own, RmspropSettings> ? kFraction : kNotNegative));
  NDLOOM_FIELD(rho, kFraction);
  NDLOOM_FIELD(eps, kNotNegative);
  NDLOOM_FIELD(weight_decay, kNotNegative);
  NDLOOM_FIELD(momentum_decay, kNotNegative);
  NDLOOM_FIELD(lr_decay, kNotNegative);
  NDLOOM_FIELD(initial_accumulator_value, kNotNegative);
  NDLOOM_FIELD(lambd, kNotNegative);
  NDLOOM_FIELD(t0, kNotNegative);
  NDLOOM_FIELD(etas, kNotNegative);
  NDLOOM_FIELD(step_sizes, kNotNegative);
  NDLOOM_FIELD(nesterov, kFinite);
  NDLOOM_FIELD(amsgrad, kFinite);
  NDLOOM_FIELD(centered, kFinite);
  NDLOOM_FIELD(decoupled_weight_decay, kFinite);
  NDLOOM_FIELD(maximize, kFinite);
#undef NDLOOM_FIELD
  return fields;
}

void check_combination(const Settings& settings, std::string_view operation) {
  const auto* descent = std::get_if<SgdSettings>(&settings);
  if (descent != nullptr && descent->nesterov &&
      (descent->momentum == 0 || descent->dampening != 0)) {
    fail(ErrorKind::Value, "{}: nesterov needs momentum and no dampening, but they are {} and {}",
         operation, descent->momentum, descent->dampening);
  }
  const auto* resilient = std::get_if<RpropSettings>(&settings);
  if (resilient == nullptr) return;
  if (const auto [shrink, grow] = resilient->etas; shrink == 0 || shrink >= 1 || grow <= 1) {
    fail(ErrorKind::Value, "{}: etas is ({}, {}), but must be between 0 and 1, and above 1",
         operation, shrink, grow);
  }
  if (const auto [least, most] = resilient->step_sizes; least > most) {
    fail(ErrorKind::Value, "{}: step_sizes is ({}, {}), but the least must come first", operation,
         least, most);
  }
}

}  // namespace

std::vector<Field> fields_of(Settings& settings) {
  return std::visit([](auto& own) { return own_fields(own); }, settings);
}

std::string_view algorithm_of(const Settings& settings) { return kAlgorithms[settings.index()]; }

Settings default_settings(std::string_view algorithm) {
  static constexpr auto kDefaults = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{Settings(std::in_place_index<kIndex>)...};
  }(std::make_index_sequence<kAlgorithms.size()>());
  for (const Settings& settings : kDefaults) {
    if (algorithm_of(settings) == algorithm) return settings;
  }
  fail(ErrorKind::Value, "optim: there is no algorithm '{}'", algorithm);
}

void check_settings(Settings settings, std::string_view operation) {
  for (const Field& field : fields_of(settings)) {
    if (const auto* number = std::get_if<double*>(&field.place)) {
      field.range.require(**number, field.name, operation);
    } else if (const auto* pair = std::get_if<Pair*>(&field.place)) {
      for (const double each : **pair) {
        field.range.require(each, text("one of {}", field.name), operation);
      }
    }
  }
  check_combination(settings, operation);
}

}  // namespace ndloom::optim

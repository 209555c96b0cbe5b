#pragma once

#include <weir/weir.hpp>

// The milliseconds that each call of a Client takes, by its name.
nlohmann::json time_calls(const weir::Database& database, const nlohmann::json& settings);

#include "bot.h"

// Returns one of turn.legal: here, the middle one. A new process plays each match, so a global
// variable lasts for one match.
std::string choose_move(const Turn& turn) { return turn.legal[turn.legal.size() / 2]; }

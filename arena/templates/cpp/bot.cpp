#include "bot.h"

#include <algorithm>

// Orders cards such as "7H" by rank. A move such as "draw" comes after them all.
static std::size_t strength(const std::string& move) {
    static const std::string ranks = "23456789TJQKA";
    return move.size() == 2 ? ranks.find(move[0]) : ranks.size();
}

// Returns one of turn.legal: here, the lowest card. A new process plays each match, so a global
// variable lasts for one match.
std::string choose_move(const Turn& turn) {
    auto weaker = [](const auto& a, const auto& b) { return strength(a) < strength(b); };
    return *std::min_element(turn.legal.begin(), turn.legal.end(), weaker);
}

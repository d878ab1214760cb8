// Reads each turn from standard input, and prints the move that bot.cpp chooses.

#include <iostream>

#include "bot.h"

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Turn, legal, seat, players, events, game, options,
                                   hand, table,  // [cards]
                                   observation, moves,  // [no cards]
                                   deal, deals, move_time, time_left)

int main() {
    for (std::string line; std::getline(std::cin >> std::ws, line);) {
        std::cout << choose_move(nlohmann::json::parse(line).get<Turn>()) << std::endl;
    }
}

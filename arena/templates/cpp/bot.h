#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

// All that the bot's seat can see.
struct Turn {
    std::vector<std::string> legal;
    std::vector<std::string> hand;   // each card is text, such as "7H" [cards]
    nlohmann::json observation;      // the game's manual says what it holds [no cards]
    std::vector<std::string> moves;  // all so far, in a game with no secrets [no cards]
    int seat;
    std::vector<std::string> players;  // names, by seat
    nlohmann::json table;              // the game's manual lists the fields [cards]
    nlohmann::json events;             // since this bot's last turn in the deal
    std::string game;
    nlohmann::json options;
    int deal;  // from 0
    int deals;
    double move_time;  // seconds that each move may take for free
    double time_left;  // that, plus what is left of the bank
};

std::string choose_move(const Turn& turn);

#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

// All that the bot's seat can see. Cards are text, such as "7H".
struct Turn {
    std::vector<std::string> legal;
    std::vector<std::string> hand;
    int seat;
    std::vector<std::string> players;  // names, by seat
    nlohmann::json table;              // the game's manual lists the fields
    nlohmann::json events;             // since this bot's last turn in the deal
    std::string game;
    nlohmann::json options;
    int deal;  // from 0
    int deals;
    double move_time;  // seconds that each move may take for free
    double time_left;  // that, plus what is left of the bank
};

std::string choose_move(const Turn& turn);

// Reads each turn from standard input, and prints the move that bot.go chooses.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
)

// Turn is all that the bot's seat can see.
type Turn struct {
	Legal    []string         `json:"legal"`
	Seat     int              `json:"seat"`
	Players  []string         `json:"players"` // names, by seat
	Events   []map[string]any `json:"events"`  // since this bot's last turn in the deal
	Game     string           `json:"game"`
	Options  map[string]any   `json:"options"`
	Deal     int              `json:"deal"` // from 0
	Deals    int              `json:"deals"`
	MoveTime float64          `json:"move_time"` // seconds that each move may take for free
	TimeLeft float64          `json:"time_left"` // that, plus what is left of the bank

	Hand  []string       `json:"hand"`  // each card is text, such as "7H" [cards]
	Table map[string]any `json:"table"` // the game's manual lists the fields [cards]
	Observation any      `json:"observation"` // the game's manual says what it holds [no cards]
	Moves       []string `json:"moves"`       // all so far, in a game with no secrets [no cards]
}

func main() {
	input := json.NewDecoder(os.Stdin)
	for {
		var turn Turn
		if err := input.Decode(&turn); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(move(turn))
	}
}

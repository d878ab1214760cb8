package main

import "strings"

const ranks = "23456789TJQKA"

// move returns one of turn.Legal: here, the lowest card. A new process plays each match, so a
// global variable lasts for one match.
func move(turn Turn) string {
	best := turn.Legal[0]
	for _, other := range turn.Legal {
		if strength(other) < strength(best) {
			best = other
		}
	}
	return best
}

// strength orders cards such as "7H" by rank. A move such as "draw" comes after them all.
func strength(move string) int {
	if len(move) != 2 {
		return len(ranks)
	}
	return strings.IndexByte(ranks, move[0])
}

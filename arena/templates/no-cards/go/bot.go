package main

// move returns one of turn.Legal: here, the middle one. A new process plays each match, so a
// global variable lasts for one match.
func move(turn Turn) string {
	return turn.Legal[len(turn.Legal)/2]
}

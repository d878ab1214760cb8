// Plays its highest card. Run it with: arena play "stdio:node highest.mjs" low --game GAME
import { createInterface } from "node:readline";

const rank = (card) => "23456789TJQKA".indexOf(card[0]);

for await (const line of createInterface({ input: process.stdin })) {
  const { legal, hand } = JSON.parse(line);
  const cards = legal.filter((move) => hand.includes(move)).sort((a, b) => rank(b) - rank(a));
  console.log(cards[0] ?? legal[0]);
}

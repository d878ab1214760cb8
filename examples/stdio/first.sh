# Plays its first legal move. Run it with: arena play "stdio:sh first.sh" low --game GAME
while read -r turn; do
  legal=${turn##*'"legal": ["'}
  echo "${legal%%'"'*}"
done

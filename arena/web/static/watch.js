// A spectator's table.
import { Follower } from "./follow.js";
import { spectate } from "./spectate.js";

const LOST = "This match is lost: the arena stopped before it was stored. It counts for nothing.";

const follower = new Follower();
spectate(follower).catch((error) => {
  follower.parts.replay.hidden = true;
  follower.end(error.status === 404 ? LOST : error.message, "warn");
});

<?php
function hot_loop(int $turns): int {
  $state = 1;
  for ($turn = 0; $turn < $turns; ++$turn) $state = ($state * 31 + $turn) % 65521;
  return $state;
}

echo hot_loop(5000000), "\n";

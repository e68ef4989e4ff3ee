-module(hot).
-export([main/1]).
-mode(compile).

hot_loop(0, State) -> State;
hot_loop(Turn, State) -> hot_loop(Turn - 1, (State * 31 + Turn) rem 65521).

main(_) -> io:format("~w~n", [hot_loop(100000000, 1)]).

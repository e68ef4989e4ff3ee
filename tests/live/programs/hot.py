def hot_loop(turns: int) -> int:
    state = 1
    for turn in range(turns):
        state = (state * 31 + turn) % 65521
    return state


print(hot_loop(5_000_000))

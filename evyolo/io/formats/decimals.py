"""Lines of plain decimal numbers, parsed several times as fast as a general CSV library does."""

import numpy as np

from evyolo.compiled import kernel, signed, unsigned

UNTIDY = -1
_LINE_FEED, _RETURN, _SPACE, _QUOTE, _PLUS, _COMMA, _MINUS, _POINT, _ZERO, _LETTER_E = b'\n\r "+,-.0e'


@kernel
def parse_rows(text: np.ndarray, separator: int, slots: np.ndarray, table: np.ndarray) -> int:
    """Put each field into the row of `table` that `slots` names. Return the count of lines, or UNTIDY.

    The text must end with a line feed, at which every scan stops. The helpers are nested because passing an
    array to a function costs more than parsing a number.
    """

    def byte(at: int) -> int:
        return signed(text[unsigned(at)])

    def digits(at: int, whole: int) -> tuple[int, int]:
        while unsigned(byte(at) - _ZERO) < unsigned(10) and whole < 10**17:
            whole, at = 10 * whole + byte(at) - _ZERO, at + 1
        return whole, at

    def fraction_and_exponent(at: int, whole: int) -> tuple[float, int]:
        power = 0
        if byte(at) == _POINT or byte(at) == _COMMA:
            whole, end = digits(at + 1, whole)
            power, at = at + 1 - end, end
            while _ZERO <= byte(at) <= _ZERO + 9:
                at += 1
        if byte(at) | _SPACE == _LETTER_E and (byte(at + 1) == _MINUS or byte(at + 1) == _PLUS):
            exponent, end = digits(at + 2, 0)
            power, at = power + (-exponent if byte(at + 1) == _MINUS else exponent), end
        return whole / 10.0 ** float(-power), at

    at = count = field = found = 0
    while at < len(text):
        while byte(at) == _SPACE:
            at += 1
        slot = slots[unsigned(field)] if field < len(slots) else -1
        if slot >= 0 and byte(at) > _SPACE and count < table.shape[1]:
            is_negative = byte(at) == _MINUS
            whole, end = digits(at + is_negative, 0)
            if end == at + is_negative:
                return UNTIDY
            value, at = float(whole), end
            if byte(at) != separator and byte(at) > _SPACE:
                value, at = fraction_and_exponent(at, whole)
            table[unsigned(slot), unsigned(count)], found = -value if is_negative else value, found + 1
        elif slot < 0:
            while byte(at) != separator and byte(at) != _LINE_FEED:
                if byte(at) == _QUOTE or (field + 1 >= len(slots) and byte(at) > _SPACE):
                    return UNTIDY
                at += 1
        if byte(at) == separator:
            field, at = field + 1, at + 1
            continue
        at += byte(at) == _RETURN
        is_blank = field == 0 and found == 0 and slot >= 0
        if byte(at) != _LINE_FEED or not (found == len(table) or is_blank):
            return UNTIDY
        count, field, found, at = count + (found > 0), 0, 0, at + 1
    return count

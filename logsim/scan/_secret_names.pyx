"""A secret's name must outlive the header finder and the masks, so that `masking/secrets.py` finds its value."""

from logsim.scan._bytes cimport *
from logsim.scan._word_table cimport WordTable

cdef enum:  # the later, the more places in a name it counts in
    SECRET_WORD = 1, SECRET_ENDING, PASSWORD

cdef WordTable NAMES = WordTable({
    SECRET_WORD: "auth pin otp totp cvv cvc",
    SECRET_ENDING: "pass pw pwd psw pswd psk key keys jwt token cookie authorization signature sessionid sessid",
    PASSWORD: "password passwd passwort passwrd passphrase passcode secret secrets credential credentials creds",
})


cdef bint ends_in_secret_name(Text start, Text stop) noexcept:
    """`adminToken`, `PGPASSWORD`, `pin2`, `API_KEY_PROD`, `dbPasswordOld`; but not the class `SecretStore`."""
    cdef Text name = stop, part, ending, end = stop
    cdef int least
    while name > start and stop - name < 40 and (is_alnum(name[-1]) or name[-1] in b'_-='):
        name -= 1
    cdef bint is_class = end - name > 1 and is_upper(name[0]) and is_lower(name[1]), is_last = True
    if NAMES.get(max(name, end - 10), end) == SECRET_ENDING:  # session_id
        return True
    while stop > name:
        part = stop
        while part > name and is_letter(part[-1]):
            part -= 1
            if is_upper(part[0]) and part + 1 < stop and is_lower(part[1]):
                break
        is_last &= end - stop <= 4
        least = SECRET_WORD if is_last else SECRET_ENDING if stop[0] == b'_' else PASSWORD + is_class
        ending = part
        while stop - ending >= 2:
            if NAMES.get(ending, stop) >= (least if ending == part else max(least, SECRET_ENDING)):
                return True
            ending += 1
        is_last &= stop - part <= 2
        stop = min(part, stop - 1)
    return False

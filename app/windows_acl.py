"""Windows' access lists. A folder outside the user's profile is open to all accounts by default."""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import byref, c_int, c_ulong, c_void_p, c_wchar_p
from pathlib import Path

assert sys.platform == "win32"

_CURRENT_PROCESS_TOKEN = c_void_p(-4)
_TOKEN_USER = 1
_SDDL_REVISION = 1
_FILE_OBJECT = 1
_DACL, _PROTECTED_DACL = 0x4, 0x80000000

_security = ctypes.WinDLL("advapi32", use_last_error=True)
_free = ctypes.WinDLL("kernel32").LocalFree


def restrict_to_user(folder: Path) -> None:
    """Only this account and the system may open the folder, and all that is or will be in it."""
    rules = f"(A;OICI;FA;;;SY)(A;OICI;FA;;;{_user_sid()})"
    if _rules_of(folder).endswith((f"P{rules}", f"PAI{rules}")):
        return  # setting them visits every file
    descriptor, acl = c_void_p(), c_void_p()
    with ExitStack() as stack:
        parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _require(parse(f"D:P{rules}", _SDDL_REVISION, byref(descriptor), None))
        stack.callback(_free, descriptor)
        get_acl = _security.GetSecurityDescriptorDacl
        _require(get_acl(descriptor, byref(c_int()), byref(acl), byref(c_int())))
        what = c_ulong(_DACL | _PROTECTED_DACL)
        apply = _security.SetNamedSecurityInfoW
        if error := apply(str(folder), _FILE_OBJECT, what, None, None, acl, None):
            raise ctypes.WinError(error)


def _user_sid() -> str:
    """The account itself: the owner of an elevated process's files is the administrators' group."""
    user, text = ctypes.create_string_buffer(256), c_wchar_p()
    query = _security.GetTokenInformation
    _require(query(_CURRENT_PROCESS_TOKEN, _TOKEN_USER, user, len(user), byref(c_ulong())))
    _require(_security.ConvertSidToStringSidW(c_void_p.from_buffer(user), byref(text)))
    return _take(text)


def _rules_of(folder: Path) -> str:
    descriptor, text = ctypes.create_string_buffer(1 << 17), c_wchar_p()
    read = _security.GetFileSecurityW
    _require(read(str(folder), _DACL, descriptor, len(descriptor), byref(c_ulong())))
    spell = _security.ConvertSecurityDescriptorToStringSecurityDescriptorW
    _require(spell(descriptor, _SDDL_REVISION, _DACL, byref(text), None))
    return _take(text)


def _take(text: c_wchar_p) -> str:
    value = text.value or ""
    _free(text)
    return value


def _require(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())

; The Windows installer. It installs for one user, and so needs no administrator.
; packaging/build.py defines VERSION, SOURCE (the frozen folder), ICON and OUTPUT.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor lzma

!include LogicLib.nsh
!include MUI2.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\MCP Tray"
!define CONSOLE "$INSTDIR\mcp-tray.exe"
!define WINDOWED "$INSTDIR\mcp-tray-window.exe"
!define SHORTCUT "$SMPROGRAMS\MCP Tray.lnk"

Name "MCP Tray"
OutFile "${OUTPUT}"
; Clients' entries name this folder, so it has no version and is not asked for.
InstallDir "$LOCALAPPDATA\Programs\MCP Tray"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "${WINDOWED}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Your servers go back to their clients. Any that cannot run without MCP Tray, or needs a secret that the client's file never held, is taken out of the client."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; An open client's connector is one of our programs. Windows lets it be renamed, but not deleted.
!macro Retire PROGRAM
  Delete "${PROGRAM}"
  ${If} ${FileExists} "${PROGRAM}"
    CreateDirectory "$INSTDIR\in-use"
    GetTempFileName $0 "$INSTDIR\in-use"
    Delete $0
    Rename "${PROGRAM}" $0
  ${EndIf}
!macroend

!macro RemovePrograms
  ${If} ${FileExists} "${CONSOLE}"
    nsExec::ExecToLog '"${CONSOLE}" quit'
    Pop $0
  ${EndIf}
  RMDir /r "$INSTDIR\in-use"
  !insertmacro Retire "${CONSOLE}"
  !insertmacro Retire "${WINDOWED}"
!macroend

!macro RemoveRuntimes
  FindFirst $0 $1 "$INSTDIR\runtime-*"
  ${DoWhile} $1 != ""
    RMDir /r "$INSTDIR\$1"
    FindNext $0 $1
  ${Loop}
  FindClose $0
!macroend

Section
  !insertmacro RemovePrograms
  ; A program that is still running needs its version's libraries. They go at the next upgrade.
  ${IfNot} ${FileExists} "$INSTDIR\in-use\*.*"
    !insertmacro RemoveRuntimes
  ${EndIf}
  SetOutPath "$INSTDIR"
  ; Installing the same version again must leave its loaded libraries alone.
  SetOverwrite ifdiff
  File /r "${SOURCE}\*"
  SetOverwrite on
  WriteUninstaller "$INSTDIR\uninstall.exe"

  ; The shortcut's working folder, which is where the inspector's servers start.
  SetOutPath "$PROFILE"
  CreateShortcut "${SHORTCUT}" "${WINDOWED}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "MCP Tray"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${WINDOWED}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  ${If} ${FileExists} "${CONSOLE}"
    nsExec::ExecToStack '"${CONSOLE}" uninstall'
    Pop $0
    Pop $1
    DetailPrint $1
    ${If} $0 != 0
    ${AndIfNot} ${Cmd} `MessageBox MB_YESNO|MB_ICONEXCLAMATION|MB_DEFBUTTON2 "Some entries could not be taken out of their clients, and would stop working:$\n$\n$1$\n$\nUninstall anyway?" /SD IDNO IDYES`
      Abort "MCP Tray is still installed."
    ${EndIf}
  ${EndIf}
  !insertmacro RemovePrograms
  !insertmacro RemoveRuntimes
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "${SHORTCUT}"
  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" "MCP Tray"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd

"""Why a server does not work, in one sentence, with the evidence and the mend."""

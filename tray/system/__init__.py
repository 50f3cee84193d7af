"""What differs by operating system. The connector imports some of it, so this file is empty."""

"""Each server's history on disk. The engine writes it; front ends read it by themselves."""

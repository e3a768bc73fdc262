"""Tables and arrays in, arrays out. No Streamlit, no SQL."""

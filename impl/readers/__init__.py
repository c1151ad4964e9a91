"""Other libraries' models, read into an Ensemble by `reading.read_model`.

Each library has a module here that declares a READER, and imports the library only if it must.
"""

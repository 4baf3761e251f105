"""Reading and writing users' trees and tables."""
